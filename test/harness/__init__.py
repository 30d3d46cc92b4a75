"""A real Kubernetes API server on loopback, with stand-ins for the rest of Knative that speak its real protocols.

`cluster.Cluster` puts the parts together for tests and the demo. Each part also works on its own:

    control_plane, installation   etcd and kube-apiserver; Knative's CRDs, ConfigMaps and kpad's role
    kube, objects, cache          an API client, builders of objects, a watch cache
    controller, node              Knative's controller; Kubernetes' controllers and the kubelet
    queue_proxy, activator        the two sources of load samples, both encoded by `wire`
    service_network               cluster DNS and Services, as an HTTP proxy
    api_proxy                     faults between kpad and the API server
    kpad                          the program under test
"""
