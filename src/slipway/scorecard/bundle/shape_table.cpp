#include "slipway/scorecard/bundle/shapes.hpp"

namespace slipway::scorecard {

// A line is a type and its members, and goes on where the next is indented. A member is a string unless a
// colon gives its type: "[]T" is a list, "{}T" a map, and the names in lower case are those of shapes.cpp.
// "+" marks a member of a struct that Go inlines. In and below it, no number or boolean stands for a string.
//
// The second block follows the Go types of ClusterServiceVersion (operator-framework/api 0.34) and of
// CustomResourceDefinition. A member that a later release adds is not checked until it is listed here.
std::string_view shape_table() {
  return R"(
Configuration serviceaccount storage:Storage stages:[]Stage tests:[]Test
Stage parallel:bool tests:[]Test
Test image uniqueID entrypoint:[]string labels:{}string storage:Storage
Storage spec:StorageSpec
StorageSpec mountPath:MountPath
MountPath path
Annotations annotations:{}string
AnnotationsFile annotations:BundleAnnotations
BundleAnnotations operators.operatorframework.io.bundle.package.v1
  operators.operatorframework.io.bundle.channels.v1 operators.operatorframework.io.bundle.channel.default.v1
Dependencies dependencies:[]Dependency
Dependency type
TestStatus results:[]TestResult
TestResult name log state errors:[]string suggestions:[]string creationTimestamp:time

Csv +kind +apiVersion metadata:ObjectMeta spec:CsvSpec status:CsvStatus
ObjectMeta name generateName namespace selfLink uid resourceVersion generation:long creationTimestamp:time
  deletionTimestamp:time deletionGracePeriodSeconds:long labels:{}string annotations:{}string
  ownerReferences:[]OwnerReference finalizers:[]string managedFields:[]ManagedFieldsEntry
OwnerReference apiVersion kind name uid controller:bool blockOwnerDeletion:bool
ManagedFieldsEntry manager operation apiVersion time:time fieldsType subresource
CsvSpec version:looseVersion install:NamedInstallStrategy maturity customresourcedefinitions:Crds
  apiservicedefinitions:APIServiceDefinitions webhookdefinitions:[]WebhookDescription
  nativeAPIs:[]GroupVersionKind minKubeVersion displayName description keywords:[]string
  maintainers:[]Maintainer provider:AppLink links:[]AppLink icon:[]Icon installModes:[]InstallMode replaces
  labels:{}string annotations:{}string selector:LabelSelector cleanup:CleanupSpec skips:[]string
  relatedImages:[]RelatedImage
NamedInstallStrategy strategy spec:StrategyDetailsDeployment
StrategyDetailsDeployment deployments:[]StrategyDeploymentSpec permissions:[]StrategyDeploymentPermissions
  clusterPermissions:[]StrategyDeploymentPermissions
StrategyDeploymentSpec name spec:DeploymentSpec label:{}string
DeploymentSpec replicas:int selector:LabelSelector template:PodTemplateSpec strategy:DeploymentStrategy
  minReadySeconds:int revisionHistoryLimit:int paused:bool progressDeadlineSeconds:int
LabelSelector matchLabels:{}string matchExpressions:[]LabelSelectorRequirement
LabelSelectorRequirement key operator values:[]string
PodTemplateSpec metadata:ObjectMeta spec:PodSpec
PodSpec volumes:[]Volume initContainers:[]Container containers:[]Container
  ephemeralContainers:[]EphemeralContainer restartPolicy terminationGracePeriodSeconds:long
  activeDeadlineSeconds:long dnsPolicy nodeSelector:{}string serviceAccountName serviceAccount
  automountServiceAccountToken:bool nodeName hostNetwork:bool hostPID:bool hostIPC:bool
  shareProcessNamespace:bool securityContext:PodSecurityContext imagePullSecrets:[]LocalObjectReference
  hostname subdomain affinity:Affinity schedulerName tolerations:[]Toleration hostAliases:[]HostAlias
  priorityClassName priority:int dnsConfig:PodDNSConfig readinessGates:[]PodReadinessGate runtimeClassName
  enableServiceLinks:bool preemptionPolicy overhead:{}quantity
  topologySpreadConstraints:[]TopologySpreadConstraint setHostnameAsFQDN:bool os:PodOS hostUsers:bool
  schedulingGates:[]PodSchedulingGate resourceClaims:[]PodResourceClaim resources:ResourceRequirements
Volume name +hostPath:HostPathVolumeSource +emptyDir:EmptyDirVolumeSource
  +gcePersistentDisk:GCEPersistentDiskVolumeSource +awsElasticBlockStore:AWSElasticBlockStoreVolumeSource
  +gitRepo:GitRepoVolumeSource +secret:SecretVolumeSource +nfs:NFSVolumeSource +iscsi:ISCSIVolumeSource
  +glusterfs:GlusterfsVolumeSource +persistentVolumeClaim:PersistentVolumeClaimVolumeSource
  +rbd:RBDVolumeSource +flexVolume:FlexVolumeSource +cinder:CinderVolumeSource +cephfs:CephFSVolumeSource
  +flocker:FlockerVolumeSource +downwardAPI:DownwardAPIVolumeSource +fc:FCVolumeSource
  +azureFile:AzureFileVolumeSource +configMap:ConfigMapVolumeSource
  +vsphereVolume:VsphereVirtualDiskVolumeSource +quobyte:QuobyteVolumeSource +azureDisk:AzureDiskVolumeSource
  +photonPersistentDisk:PhotonPersistentDiskVolumeSource +projected:ProjectedVolumeSource
  +portworxVolume:PortworxVolumeSource +scaleIO:ScaleIOVolumeSource +storageos:StorageOSVolumeSource
  +csi:CSIVolumeSource +ephemeral:EphemeralVolumeSource +image:ImageVolumeSource
HostPathVolumeSource path type
EmptyDirVolumeSource medium sizeLimit:quantity
GCEPersistentDiskVolumeSource pdName fsType partition:int readOnly:bool
AWSElasticBlockStoreVolumeSource volumeID fsType partition:int readOnly:bool
GitRepoVolumeSource repository revision directory
SecretVolumeSource secretName items:[]KeyToPath defaultMode:int optional:bool
KeyToPath key path mode:int
NFSVolumeSource server path readOnly:bool
ISCSIVolumeSource targetPortal iqn lun:int iscsiInterface fsType readOnly:bool portals:[]string
  chapAuthDiscovery:bool chapAuthSession:bool secretRef:LocalObjectReference initiatorName
LocalObjectReference name
GlusterfsVolumeSource endpoints path readOnly:bool
PersistentVolumeClaimVolumeSource claimName readOnly:bool
RBDVolumeSource monitors:[]string image fsType pool user keyring secretRef:LocalObjectReference readOnly:bool
FlexVolumeSource driver fsType secretRef:LocalObjectReference readOnly:bool options:{}string
CinderVolumeSource volumeID fsType readOnly:bool secretRef:LocalObjectReference
CephFSVolumeSource monitors:[]string path user secretFile secretRef:LocalObjectReference readOnly:bool
FlockerVolumeSource datasetName datasetUUID
DownwardAPIVolumeSource items:[]DownwardAPIVolumeFile defaultMode:int
DownwardAPIVolumeFile path fieldRef:ObjectFieldSelector resourceFieldRef:ResourceFieldSelector mode:int
ObjectFieldSelector apiVersion fieldPath
ResourceFieldSelector containerName resource divisor:quantity
FCVolumeSource targetWWNs:[]string lun:int fsType readOnly:bool wwids:[]string
AzureFileVolumeSource secretName shareName readOnly:bool
ConfigMapVolumeSource +name items:[]KeyToPath defaultMode:int optional:bool
VsphereVirtualDiskVolumeSource volumePath fsType storagePolicyName storagePolicyID
QuobyteVolumeSource registry volume readOnly:bool user group tenant
AzureDiskVolumeSource diskName diskURI cachingMode fsType readOnly:bool kind
PhotonPersistentDiskVolumeSource pdID fsType
ProjectedVolumeSource sources:[]VolumeProjection defaultMode:int
VolumeProjection secret:SecretProjection downwardAPI:DownwardAPIProjection configMap:ConfigMapProjection
  serviceAccountToken:ServiceAccountTokenProjection clusterTrustBundle:ClusterTrustBundleProjection
SecretProjection +name items:[]KeyToPath optional:bool
DownwardAPIProjection items:[]DownwardAPIVolumeFile
ConfigMapProjection +name items:[]KeyToPath optional:bool
ServiceAccountTokenProjection audience expirationSeconds:long path
ClusterTrustBundleProjection name signerName labelSelector:LabelSelector optional:bool path
PortworxVolumeSource volumeID fsType readOnly:bool
ScaleIOVolumeSource gateway system secretRef:LocalObjectReference sslEnabled:bool protectionDomain storagePool
  storageMode volumeName fsType readOnly:bool
StorageOSVolumeSource volumeName volumeNamespace fsType readOnly:bool secretRef:LocalObjectReference
CSIVolumeSource driver readOnly:bool fsType volumeAttributes:{}string
  nodePublishSecretRef:LocalObjectReference
EphemeralVolumeSource volumeClaimTemplate:PersistentVolumeClaimTemplate
PersistentVolumeClaimTemplate metadata:ObjectMeta spec:PersistentVolumeClaimSpec
PersistentVolumeClaimSpec accessModes:[]string selector:LabelSelector resources:VolumeResourceRequirements
  volumeName storageClassName volumeMode dataSource:TypedLocalObjectReference
  dataSourceRef:TypedObjectReference volumeAttributesClassName
VolumeResourceRequirements limits:{}quantity requests:{}quantity
TypedLocalObjectReference apiGroup kind name
TypedObjectReference apiGroup kind name namespace
ImageVolumeSource reference pullPolicy
Container name image command:[]string args:[]string workingDir ports:[]ContainerPort envFrom:[]EnvFromSource
  env:[]EnvVar resources:ResourceRequirements resizePolicy:[]ContainerResizePolicy restartPolicy
  volumeMounts:[]VolumeMount volumeDevices:[]VolumeDevice livenessProbe:Probe readinessProbe:Probe
  startupProbe:Probe lifecycle:Lifecycle terminationMessagePath terminationMessagePolicy imagePullPolicy
  securityContext:SecurityContext stdin:bool stdinOnce:bool tty:bool
ContainerPort name hostPort:int containerPort:int protocol hostIP
EnvFromSource prefix configMapRef:ConfigMapEnvSource secretRef:SecretEnvSource
ConfigMapEnvSource +name optional:bool
SecretEnvSource +name optional:bool
EnvVar name value valueFrom:EnvVarSource
EnvVarSource fieldRef:ObjectFieldSelector resourceFieldRef:ResourceFieldSelector
  configMapKeyRef:ConfigMapKeySelector secretKeyRef:SecretKeySelector
ConfigMapKeySelector +name key optional:bool
SecretKeySelector +name key optional:bool
ResourceRequirements limits:{}quantity requests:{}quantity claims:[]ResourceClaim
ResourceClaim name request
ContainerResizePolicy resourceName restartPolicy
VolumeMount name readOnly:bool recursiveReadOnly mountPath subPath mountPropagation subPathExpr
VolumeDevice name devicePath
Probe +exec:ExecAction +httpGet:HTTPGetAction +tcpSocket:TCPSocketAction +grpc:GRPCAction
  initialDelaySeconds:int timeoutSeconds:int periodSeconds:int successThreshold:int failureThreshold:int
  terminationGracePeriodSeconds:long
ExecAction command:[]string
HTTPGetAction path port:intOrString host scheme httpHeaders:[]HTTPHeader
HTTPHeader name value
TCPSocketAction port:intOrString host
GRPCAction port:int service
Lifecycle postStart:LifecycleHandler preStop:LifecycleHandler stopSignal
LifecycleHandler exec:ExecAction httpGet:HTTPGetAction tcpSocket:TCPSocketAction sleep:SleepAction
SleepAction seconds:long
SecurityContext capabilities:Capabilities privileged:bool seLinuxOptions:SELinuxOptions
  windowsOptions:WindowsSecurityContextOptions runAsUser:long runAsGroup:long runAsNonRoot:bool
  readOnlyRootFilesystem:bool allowPrivilegeEscalation:bool procMount seccompProfile:SeccompProfile
  appArmorProfile:AppArmorProfile
Capabilities add:[]string drop:[]string
SELinuxOptions user role type level
WindowsSecurityContextOptions gmsaCredentialSpecName gmsaCredentialSpec runAsUserName hostProcess:bool
SeccompProfile type localhostProfile
AppArmorProfile type localhostProfile
EphemeralContainer +name +image +command:[]string +args:[]string +workingDir +ports:[]ContainerPort
  +envFrom:[]EnvFromSource +env:[]EnvVar +resources:ResourceRequirements +resizePolicy:[]ContainerResizePolicy
  +restartPolicy +volumeMounts:[]VolumeMount +volumeDevices:[]VolumeDevice +livenessProbe:Probe
  +readinessProbe:Probe +startupProbe:Probe +lifecycle:Lifecycle +terminationMessagePath
  +terminationMessagePolicy +imagePullPolicy +securityContext:SecurityContext +stdin:bool +stdinOnce:bool
  +tty:bool targetContainerName
PodSecurityContext seLinuxOptions:SELinuxOptions windowsOptions:WindowsSecurityContextOptions runAsUser:long
  runAsGroup:long runAsNonRoot:bool supplementalGroups:[]long supplementalGroupsPolicy fsGroup:long
  sysctls:[]Sysctl fsGroupChangePolicy seccompProfile:SeccompProfile appArmorProfile:AppArmorProfile
  seLinuxChangePolicy
Sysctl name value
Affinity nodeAffinity:NodeAffinity podAffinity:PodAffinity podAntiAffinity:PodAntiAffinity
NodeAffinity requiredDuringSchedulingIgnoredDuringExecution:NodeSelector
  preferredDuringSchedulingIgnoredDuringExecution:[]PreferredSchedulingTerm
NodeSelector nodeSelectorTerms:[]NodeSelectorTerm
NodeSelectorTerm matchExpressions:[]NodeSelectorRequirement matchFields:[]NodeSelectorRequirement
NodeSelectorRequirement key operator values:[]string
PreferredSchedulingTerm weight:int preference:NodeSelectorTerm
PodAffinity requiredDuringSchedulingIgnoredDuringExecution:[]PodAffinityTerm
  preferredDuringSchedulingIgnoredDuringExecution:[]WeightedPodAffinityTerm
PodAffinityTerm labelSelector:LabelSelector namespaces:[]string topologyKey namespaceSelector:LabelSelector
  matchLabelKeys:[]string mismatchLabelKeys:[]string
WeightedPodAffinityTerm weight:int podAffinityTerm:PodAffinityTerm
PodAntiAffinity requiredDuringSchedulingIgnoredDuringExecution:[]PodAffinityTerm
  preferredDuringSchedulingIgnoredDuringExecution:[]WeightedPodAffinityTerm
Toleration key operator value effect tolerationSeconds:long
HostAlias ip hostnames:[]string
PodDNSConfig nameservers:[]string searches:[]string options:[]PodDNSConfigOption
PodDNSConfigOption name value
PodReadinessGate conditionType
TopologySpreadConstraint maxSkew:int topologyKey whenUnsatisfiable labelSelector:LabelSelector minDomains:int
  nodeAffinityPolicy nodeTaintsPolicy matchLabelKeys:[]string
PodOS name
PodSchedulingGate name
PodResourceClaim name resourceClaimName resourceClaimTemplateName
DeploymentStrategy type rollingUpdate:RollingUpdateDeployment
RollingUpdateDeployment maxUnavailable:intOrString maxSurge:intOrString
StrategyDeploymentPermissions serviceAccountName rules:[]PolicyRule
PolicyRule verbs:[]string apiGroups:[]string resources:[]string resourceNames:[]string
  nonResourceURLs:[]string
Crds owned:[]CRDDescription required:[]CRDDescription
CRDDescription name version kind displayName description resources:[]APIResourceReference
  statusDescriptors:[]StatusDescriptor specDescriptors:[]SpecDescriptor actionDescriptors:[]ActionDescriptor
APIResourceReference name kind version
StatusDescriptor path displayName description x-descriptors:[]string
SpecDescriptor path displayName description x-descriptors:[]string
ActionDescriptor path displayName description x-descriptors:[]string
APIServiceDefinitions owned:[]APIServiceDescription required:[]APIServiceDescription
APIServiceDescription name group version kind deploymentName containerPort:int displayName description
  resources:[]APIResourceReference statusDescriptors:[]StatusDescriptor specDescriptors:[]SpecDescriptor
  actionDescriptors:[]ActionDescriptor
WebhookDescription generateName type deploymentName containerPort:int targetPort:intOrString
  rules:[]RuleWithOperations failurePolicy matchPolicy objectSelector:LabelSelector sideEffects
  timeoutSeconds:int admissionReviewVersions:[]string reinvocationPolicy webhookPath conversionCRDs:[]string
RuleWithOperations operations:[]string +apiGroups:[]string +apiVersions:[]string +resources:[]string +scope
GroupVersionKind group version kind
Maintainer name email
AppLink name url
Icon base64data mediatype
InstallMode type supported:bool
CleanupSpec enabled:bool
RelatedImage name image
CsvStatus phase message reason lastUpdateTime:time lastTransitionTime:time conditions:[]CsvCondition
  requirementStatus:[]RequirementStatus certsLastUpdated:time certsRotateAt:time cleanup:CleanupStatus
CsvCondition phase message reason lastUpdateTime:time lastTransitionTime:time
RequirementStatus group version kind name status message uuid dependents:[]DependentStatus
DependentStatus group version kind status uuid message
CleanupStatus pendingDeletion:[]ResourceList
ResourceList group kind instances:[]ResourceInstance
ResourceInstance name namespace
Crd +kind +apiVersion metadata:ObjectMeta spec:CrdSpec status:CrdStatus
CrdSpec group names:CrdNames scope versions:[]CrdVersion conversion:CustomResourceConversion
  preserveUnknownFields:bool
CrdNames plural singular shortNames:[]string kind listKind categories:[]string
CrdVersion name served:bool storage:bool deprecated:bool deprecationWarning schema:CustomResourceValidation
  subresources:CustomResourceSubresources additionalPrinterColumns:[]CustomResourceColumnDefinition
  selectableFields:[]SelectableField
CustomResourceValidation openAPIV3Schema:JSONSchemaProps
JSONSchemaProps items:SchemaOrList additionalProperties:SchemaOrBool additionalItems:SchemaOrBool id $schema
  $ref description type format title maximum:number exclusiveMaximum:bool minimum:number exclusiveMinimum:bool
  maxLength:long minLength:long pattern maxItems:long minItems:long uniqueItems:bool multipleOf:number
  enum:[]any maxProperties:long minProperties:long required:[]string allOf:[]JSONSchemaProps
  oneOf:[]JSONSchemaProps anyOf:[]JSONSchemaProps not:JSONSchemaProps properties:{}JSONSchemaProps
  patternProperties:{}JSONSchemaProps dependencies:{}SchemaOrNames definitions:{}JSONSchemaProps
  externalDocs:ExternalDocumentation nullable:bool x-kubernetes-preserve-unknown-fields:bool
  x-kubernetes-embedded-resource:bool x-kubernetes-int-or-string:bool x-kubernetes-list-map-keys:[]string
  x-kubernetes-list-type x-kubernetes-map-type x-kubernetes-validations:[]ValidationRule
ExternalDocumentation description url
ValidationRule rule message messageExpression reason fieldPath optionalOldSelf:bool
CustomResourceSubresources status:CustomResourceSubresourceStatus scale:CustomResourceSubresourceScale
CustomResourceSubresourceStatus
CustomResourceSubresourceScale specReplicasPath statusReplicasPath labelSelectorPath
CustomResourceColumnDefinition name type format description priority:int jsonPath
SelectableField jsonPath
CustomResourceConversion strategy webhook:WebhookConversion
WebhookConversion clientConfig:WebhookClientConfig conversionReviewVersions:[]string
WebhookClientConfig url service:ServiceReference caBundle:base64
ServiceReference namespace name path port:int
CrdStatus conditions:[]CrdCondition acceptedNames:CrdNames storedVersions:[]string
CrdCondition type status lastTransitionTime:time reason message
BetaCrd +kind +apiVersion metadata:ObjectMeta spec:BetaCrdSpec status:CrdStatus
BetaCrdSpec group version names:CrdNames scope validation:CustomResourceValidation
  subresources:CustomResourceSubresources versions:[]BetaCrdVersion
  additionalPrinterColumns:[]BetaCustomResourceColumnDefinition selectableFields:[]SelectableField
  conversion:BetaCustomResourceConversion preserveUnknownFields:bool
BetaCrdVersion name served:bool storage:bool deprecated:bool deprecationWarning
  schema:CustomResourceValidation subresources:CustomResourceSubresources
  additionalPrinterColumns:[]BetaCustomResourceColumnDefinition selectableFields:[]SelectableField
BetaCustomResourceColumnDefinition name type format description priority:int JSONPath
BetaCustomResourceConversion strategy webhookClientConfig:WebhookClientConfig
  conversionReviewVersions:[]string
)";
}

}  // namespace slipway::scorecard
