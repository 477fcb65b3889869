apiVersion: apps/v1
kind: Deployment
metadata:
  name: autoscaler
  namespace: kube-system
spec:
  template:
    spec:
      containers:
      - name: proxy
        image: proxy:1
        args: [--listen=:8443]
      - name: main
        image: autoscaling/cluster-autoscaler:v1.34.1
        command:
        - ./cluster-autoscaler
        - --cloud-provider=aws
        - --expander=least-waste
        - --scale-down-unneeded-time=5m
        args:
        - --scale-down-utilization-threshold
        - "0.65"
        - --skip-nodes-with-local-storage=false
        - --drain-priority-config=1000:300,0:60
