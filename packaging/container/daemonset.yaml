# One sensor on each node, with alerts in the pod's log. Set `image` to where you pushed yours.
apiVersion: v1
kind: Namespace
metadata:
  name: flowhawk
  labels:
    # The stricter levels forbid hostNetwork and NET_RAW.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: flowhawk
  namespace: flowhawk
data:
  flowhawk.yaml: |
    stdout: true
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: flowhawk
  namespace: flowhawk
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: flowhawk
  template:
    metadata:
      labels:
        app.kubernetes.io/name: flowhawk
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "10946"
    spec:
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: sensor
          image: localhost/flowhawk:latest
          imagePullPolicy: IfNotPresent
          # Prometheus has to reach the metrics, so they are open to whoever can reach the node.
          args: [run, --metrics-address, "$(NODE_IP):10946"]  # on IPv6 nodes: "[$(NODE_IP)]:10946"
          env:
            - name: NODE_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIP
          ports:
            - name: metrics
              containerPort: 10946
          readinessProbe:
            httpGet:
              path: /metrics
              port: metrics
          resources:
            requests:
              cpu: 50m
              memory: 192Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            capabilities:
              drop: [ALL]
              add: [NET_RAW]
          volumeMounts:
            - name: configuration
              mountPath: /etc/flowhawk
              readOnly: true
            - name: history
              mountPath: /var/lib/flowhawk
      volumes:
        - name: configuration
          configMap:
            name: flowhawk
        - name: history
          emptyDir: {}
