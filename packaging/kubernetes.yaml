# kubectl create secret generic hearth --from-literal api-key=KEY, and then kubectl apply -f this file.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hearth
spec:
  replicas: 2
  selector:
    matchLabels: {app: hearth}
  template:
    metadata:
      labels: {app: hearth}
    spec:
      automountServiceAccountToken: false
      # It would set HEARTH_PORT, which Hearth reads, to the service's URL.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hearth
          # Built from the Dockerfile beside this file, and pushed to a registry of yours.
          image: hearth:0.1.0
          args: [serve, --model, small, --no-zeroconf]
          env:
            - name: HEARTH_API_KEY
              valueFrom:
                secretKeyRef: {name: hearth, key: api-key}
          ports:
            - {name: http, containerPort: 13305}
            - {name: wyoming, containerPort: 10300}
          livenessProbe:
            httpGet: {path: /live, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
          lifecycle:
            # The service stops sending before the ports close.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: uploads, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: uploads, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: hearth
spec:
  selector: {app: hearth}
  # A conversation stays with the replica that has its prefix.
  sessionAffinity: ClientIP
  ports:
    - {name: http, port: 13305}
    - {name: wyoming, port: 10300}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hearth
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: hearth}
