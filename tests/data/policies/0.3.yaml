# As release 0.3.0 rendered them. Leave this file as it is.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  annotations:
    cdk8s-tolerations/calls: '{"namespaces": ["addons"], "labels": {}, "calls": [{"tolerate": [{"effect": "NoSchedule", "key": "system", "operator": "Exists"}]}, {"pin": [{"name": "system", "selector": {"pool": "system"}, "taints": ["system:NoSchedule"]}]}]}'
  name: stored-addons-c8667a0e
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values:
            - addons
    objectSelector: {}
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - pods
        scope: Namespaced
  variables:
    - name: steered
      expression: |-
        !has(object.spec.nodeName) &&
        !object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == "DaemonSet")
    - name: wanted
      expression: '[{"effect": "NoSchedule", "key": "system", "operator": "Exists"}]'
    - name: present
      expression: object.spec.?tolerations.orValue([])
    - name: missing
      expression: |-
        variables.wanted.filter(w, !variables.present.exists(t,
          (!has(t.key) || t.?key == w.?key) &&
          (!has(t.effect) || t.?effect == w.?effect) &&
          (t.?operator.orValue("") == "Exists" ||
            w.?operator.orValue("") != "Exists" &&
            t.?value.orValue("") == w.?value.orValue(""))))
    - name: terms
      expression: |-
        object.spec.?affinity.?nodeAffinity
          .?requiredDuringSchedulingIgnoredDuringExecution
          .?nodeSelectorTerms.orValue([])
    - name: selected
      expression: |-
        ["pool"].filter(k,
          k in object.spec.?nodeSelector.orValue({}) ||
          variables.terms.exists(t,
            t.?matchExpressions.orValue([]).exists(e, e.key == k)))
    - name: pin
      expression: '{"pool": "system"}'
    - name: pins
      expression: |-
        variables.steered &&
        size(variables.selected) == 0
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          (size(variables.present) == 0 ? [JSONPatch{
            op: "add", value: [],
            path: "/spec/tolerations"}] : []) +
          variables.missing.map(t, JSONPatch{
            op: "add", value: t,
            path: "/spec/tolerations/-"}) +
          (variables.pins && !has(object.spec.nodeSelector) ? [JSONPatch{
            op: "add", value: {},
            path: "/spec/nodeSelector"}] : []) +
          variables.pin.transformList(k, v, variables.pins, JSONPatch{
            op: "add", value: v,
            path: "/spec/nodeSelector/" + jsonpatch.escapeKey(k)})
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: stored-addons-c8667a0e
spec:
  policyName: stored-addons-c8667a0e
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  annotations:
    cdk8s-tolerations/calls: '{"namespaces": ["addons"], "labels": {}, "calls": [{"tolerate": [{"effect": "NoSchedule", "key": "system", "operator": "Exists"}]}, {"pin": [{"name": "system", "selector": {"pool": "system"}, "taints": ["system:NoSchedule"]}]}]}'
  name: stored-addons-c8667a0e-daemonsets
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values:
            - addons
    objectSelector: {}
    resourceRules:
      - apiGroups:
          - apps
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - daemonsets
        scope: Namespaced
  variables:
    - name: wanted
      expression: '[{"effect": "NoSchedule", "key": "system", "operator": "Exists"}]'
    - name: present
      expression: object.spec.template.spec.?tolerations.orValue([])
    - name: missing
      expression: |-
        variables.wanted.filter(w, !variables.present.exists(t,
          (!has(t.key) || t.?key == w.?key) &&
          (!has(t.effect) || t.?effect == w.?effect) &&
          (t.?operator.orValue("") == "Exists" ||
            w.?operator.orValue("") != "Exists" &&
            t.?value.orValue("") == w.?value.orValue(""))))
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          (size(variables.present) == 0 ? [JSONPatch{
            op: "add", value: [],
            path: "/spec/template/spec/tolerations"}] : []) +
          variables.missing.map(t, JSONPatch{
            op: "add", value: t,
            path: "/spec/template/spec/tolerations/-"})
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: stored-addons-c8667a0e-daemonsets
spec:
  policyName: stored-addons-c8667a0e-daemonsets
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  annotations:
    cdk8s-tolerations/calls: '{"namespaces": ["agents"], "labels": {"app": "agent"}, "calls": [{"tolerate": [{"effect": "NoSchedule", "key": "system", "operator": "Exists"}]}, {"prefer": {"name": "system", "selector": {"pool": "system"}, "taints": ["system:NoSchedule"]}, "weight": 10}]}'
  name: stored-agents-c8604f73
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values:
            - agents
    objectSelector:
      matchLabels:
        app: agent
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - pods
        scope: Namespaced
  variables:
    - name: steered
      expression: |-
        !has(object.spec.nodeName) &&
        !object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == "DaemonSet")
    - name: wanted
      expression: '[{"effect": "NoSchedule", "key": "system", "operator": "Exists"}]'
    - name: present
      expression: object.spec.?tolerations.orValue([])
    - name: missing
      expression: |-
        variables.wanted.filter(w, !variables.present.exists(t,
          (!has(t.key) || t.?key == w.?key) &&
          (!has(t.effect) || t.?effect == w.?effect) &&
          (t.?operator.orValue("") == "Exists" ||
            w.?operator.orValue("") != "Exists" &&
            t.?value.orValue("") == w.?value.orValue(""))))
    - name: preferred
      expression: |-
        object.spec.?affinity.?nodeAffinity
          .?preferredDuringSchedulingIgnoredDuringExecution.orValue([])
    - name: preferences
      expression: |-
        [
          {
            "preference": dyn({
              "matchExpressions": [{"key": dyn("pool"), "operator": dyn("In"), "values": dyn(["system"])}]
            }),
            "weight": dyn(10)
          }
        ].filter(p,
          variables.steered && !(p in variables.preferred))
    - name: steers
      expression: size(variables.preferences) > 0
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          (size(variables.present) == 0 ? [JSONPatch{
            op: "add", value: [],
            path: "/spec/tolerations"}] : []) +
          variables.missing.map(t, JSONPatch{
            op: "add", value: t,
            path: "/spec/tolerations/-"}) +
          (variables.steers && !has(object.spec.affinity) ? [JSONPatch{
            op: "add", value: {},
            path: "/spec/affinity"}] : []) +
          (variables.steers && !object.spec.?affinity.?nodeAffinity.hasValue() ? [JSONPatch{
            op: "add", value: {},
            path: "/spec/affinity/nodeAffinity"}] : []) +
          (size(variables.preferences) > 0 && size(variables.preferred) == 0 ? [JSONPatch{
            op: "add", value: [],
            path: "/spec/affinity/nodeAffinity/preferredDuringSchedulingIgnoredDuringExecution"}] : []) +
          variables.preferences.map(p, JSONPatch{
            op: "add", value: p,
            path: "/spec/affinity/nodeAffinity/preferredDuringSchedulingIgnoredDuringExecution/-"})
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: stored-agents-c8604f73
spec:
  policyName: stored-agents-c8604f73
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  annotations:
    cdk8s-tolerations/calls: '{"namespaces": ["agents"], "labels": {"app": "agent"}, "calls": [{"tolerate": [{"effect": "NoSchedule", "key": "system", "operator": "Exists"}]}, {"prefer": {"name": "system", "selector": {"pool": "system"}, "taints": ["system:NoSchedule"]}, "weight": 10}]}'
  name: stored-agents-c8604f73-daemonsets
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values:
            - agents
    objectSelector: {}
    resourceRules:
      - apiGroups:
          - apps
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - daemonsets
        scope: Namespaced
  matchConditions:
    - name: pod-labels
      expression: |-
        object.spec.template.metadata.?labels[?"app"] ==
          optional.of("agent")
  variables:
    - name: wanted
      expression: '[{"effect": "NoSchedule", "key": "system", "operator": "Exists"}]'
    - name: present
      expression: object.spec.template.spec.?tolerations.orValue([])
    - name: missing
      expression: |-
        variables.wanted.filter(w, !variables.present.exists(t,
          (!has(t.key) || t.?key == w.?key) &&
          (!has(t.effect) || t.?effect == w.?effect) &&
          (t.?operator.orValue("") == "Exists" ||
            w.?operator.orValue("") != "Exists" &&
            t.?value.orValue("") == w.?value.orValue(""))))
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          (size(variables.present) == 0 ? [JSONPatch{
            op: "add", value: [],
            path: "/spec/template/spec/tolerations"}] : []) +
          variables.missing.map(t, JSONPatch{
            op: "add", value: t,
            path: "/spec/template/spec/tolerations/-"})
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: stored-agents-c8604f73-daemonsets
spec:
  policyName: stored-agents-c8604f73-daemonsets
