apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: orders-db-7c9d5f6b8-x2lqp
    namespace: shop
    creationTimestamp: '2027-01-02T03:04:10Z'
    labels:
      app: orders-db
    ownerReferences:
    - kind: ReplicaSet
      name: orders-db-7c9d5f6b8
      controller: true
  spec:
    nodeName: node-1
    containers:
    - name: orders-db
      image: postgres:16
      ports:
      - containerPort: 5432
      resources:
        limits:
          memory: 128Mi
  status:
    phase: Running
    podIP: 10.0.1.31
    conditions:
    - type: Ready
      status: 'False'
      lastTransitionTime: '2027-01-02T03:04:32Z'
    containerStatuses:
    - name: orders-db
      ready: false
      restartCount: 5
      state:
        waiting:
          reason: CrashLoopBackOff
      lastState:
        terminated:
          reason: OOMKilled
          exitCode: 137
          startedAt: '2027-01-02T03:09:02Z'
          finishedAt: '2027-01-02T03:09:20Z'
- apiVersion: v1
  kind: Pod
  metadata:
    name: checkout-5b8f7d9c4-m7wzt
    namespace: shop
    creationTimestamp: '2026-12-28T09:12:00Z'
    labels:
      app: checkout
    ownerReferences:
    - kind: ReplicaSet
      name: checkout-5b8f7d9c4
      controller: true
  spec:
    nodeName: node-1
    containers:
    - name: checkout
      image: shop/checkout:4.2
      ports:
      - containerPort: 8080
      env:
      - name: DB_ADDR
        value: orders-db:5432
      resources:
        limits:
          memory: 256Mi
  status:
    phase: Running
    podIP: 10.0.1.12
    conditions:
    - type: Ready
      status: 'False'
      lastTransitionTime: '2027-01-02T03:05:00Z'
    containerStatuses:
    - name: checkout
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: '2026-12-28T09:12:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    name: storefront-6d4c8b7f5-q9hkd
    namespace: shop
    creationTimestamp: '2026-12-28T09:12:00Z'
    labels:
      app: storefront
    ownerReferences:
    - kind: ReplicaSet
      name: storefront-6d4c8b7f5
      controller: true
  spec:
    nodeName: node-1
    containers:
    - name: storefront
      image: shop/storefront:9.0
      ports:
      - containerPort: 8080
      env:
      - name: CHECKOUT_URL
        value: http://checkout:8080
      resources:
        limits:
          memory: 256Mi
  status:
    phase: Running
    podIP: 10.0.1.13
    conditions:
    - type: Ready
      status: 'True'
      lastTransitionTime: '2026-12-28T09:12:00Z'
    containerStatuses:
    - name: storefront
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: '2026-12-28T09:12:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    name: sales-report-8k2vn
    namespace: shop
    creationTimestamp: '2027-01-01T02:00:00Z'
    labels:
      app: sales-report
    ownerReferences:
    - kind: Job
      name: sales-report
      controller: true
  spec:
    nodeName: node-1
    containers:
    - name: sales-report
      image: shop/report:1.3
      resources:
        limits:
          memory: 256Mi
  status:
    phase: Failed
    podIP: 10.0.1.20
    conditions:
    - type: Ready
      status: 'False'
      lastTransitionTime: '2027-01-01T02:00:41Z'
    containerStatuses:
    - name: sales-report
      ready: false
      restartCount: 0
      state:
        terminated:
          reason: Error
          exitCode: 1
          startedAt: '2027-01-01T02:00:00Z'
          finishedAt: '2027-01-01T02:00:41Z'
