/* Which proxy leads to a server, by Go's reading of the environment, so that kpad needs the same variables as
 * the rest of Knative. libcurl's own differs: for one, it knows no `*.svc` in NO_PROXY. */
#pragma once

/* The value of HTTPS_PROXY or HTTP_PROXY, as the URL's scheme says, or "" to connect directly. Each variable
 * may also be in lower case. The result belongs to the environment. */
const char *proxy_for(const char *url);
