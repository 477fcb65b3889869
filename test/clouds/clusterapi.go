package clouds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

const (
	// ClusterName is the Cluster that has the Machines, in the default namespace.
	ClusterName = "shop"
	firstLabel  = "sandbox.sluice.dev/first"
	// openCRD serves a kind without checking its fields.
	openCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.cluster.x-k8s.io}
spec:
  group: cluster.x-k8s.io
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
  - {name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`
)

// ClusterAPI keeps Cluster API's objects on a sandbox. Each group is a MachineDeployment with one MachineSet.
type ClusterAPI struct {
	faults
	// Client reads and writes those objects directly.
	Client client.Client

	ctx     context.Context
	proxy   *sandbox.Proxy
	secrets map[Account]*corev1.Secret
	lock    sync.Mutex
}

// NewClusterAPI installs the CRDs and a Cluster. The Owner is the manager's service account, so Install comes first.
func NewClusterAPI(ctx context.Context, sb *sandbox.Sandbox) (*ClusterAPI, error) {
	var crds []*unstructured.Unstructured
	for _, kind := range []string{"Cluster", "Machine", "MachineSet", "MachineDeployment"} {
		crd := &unstructured.Unstructured{}
		if err := yaml.Unmarshal(fmt.Appendf(nil, openCRD, kind, strings.ToLower(kind)+"s"), crd); err != nil {
			return nil, err
		}
		crds = append(crds, crd)
	}
	scheme := runtime.NewScheme()
	err := errors.Join(sb.Apply(ctx, crds...), clusterv1.AddToScheme(scheme))
	if err != nil {
		return nil, err
	}
	c := &ClusterAPI{ctx: ctx, secrets: map[Account]*corev1.Secret{}}
	if c.Client, err = client.New(sb.Config, client.Options{Scheme: scheme}); err != nil {
		return nil, err
	}
	if c.proxy, err = sb.StartProxy(); err != nil {
		return nil, err
	}
	c.proxy.Intercept(func(call sandbox.Call) sandbox.Fault {
		if fault := c.choose(call); !call.IsWrite() || !c.refuses(call.Name) {
			return fault
		}
		return sandbox.Fault{Status: http.StatusInternalServerError}
	})
	if err := c.issueSecrets(sb); err != nil {
		return nil, err
	}
	return c, c.Client.Create(ctx, &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: ClusterName}})
}

func (c *ClusterAPI) issueSecrets(sb *sandbox.Sandbox) error {
	owner, err := sb.ServiceAccountConfig(c.ctx, sandbox.ManagerNamespace, "sluice-manager")
	if err != nil {
		return err
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: string(Stranger)}}
	if err := client.IgnoreAlreadyExists(sb.Client.Create(c.ctx, account)); err != nil {
		return err
	}
	stranger, err := sb.ServiceAccountConfig(c.ctx, account.Namespace, account.Name)
	if err != nil {
		return err
	}
	revoked := rest.CopyConfig(owner)
	revoked.BearerToken = Confidential
	for name, config := range map[Account]*rest.Config{Owner: owner, Stranger: stranger, Revoked: revoked} {
		config.Host = c.proxy.URL
		path, err := sb.WriteKubeconfig("management-"+string(name), config)
		if err != nil {
			return err
		}
		kubeconfig, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		c.secrets[name] = secretOf(map[string]string{"kubeconfig": string(kubeconfig)})
	}
	return nil
}

// Provider implements Cloud.
func (c *ClusterAPI) Provider() v1alpha1.Provider { return providerOf(v1alpha1.ProviderClusterAPI) }

// Secret implements Cloud.
func (c *ClusterAPI) Secret(account Account) *corev1.Secret { return c.secrets[account].DeepCopy() }

// Close implements Cloud. The objects stay until the sandbox is reset.
func (c *ClusterAPI) Close() { c.proxy.Reset() }

// Group implements Cloud.
func (c *ClusterAPI) Group(name string, minimum int, names ...string) ([]*corev1.Node, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	deployment := &clusterv1.MachineDeployment{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceDefault, Name: name,
			Annotations: map[string]string{clusterv1.AutoscalerMinSizeAnnotation: strconv.Itoa(minimum)},
		},
		Spec: clusterv1.MachineDeploymentSpec{ClusterName: ClusterName, Replicas: new(int32(len(names)))},
	}
	if err := c.Client.Create(c.ctx, deployment); err != nil {
		return nil, err
	}
	set := &clusterv1.MachineSet{ObjectMeta: childOf(deployment, "MachineDeployment", name)}
	if err := c.Client.Create(c.ctx, set); err != nil {
		return nil, err
	}
	nodes := make([]*corev1.Node, len(names))
	for i, node := range names {
		nodes[i] = sandbox.Node(node).Label("pool", name).ProviderID("metal://"+node).
			Annotate(clusterv1.ClusterNamespaceAnnotation, set.Namespace).Annotate(clusterv1.ClusterNameAnnotation, ClusterName).Obj()
	}
	return nodes, sandbox.InParallel(names, func(node string) error { return c.launch(set, node, true) })
}

func childOf(owner client.Object, kind, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), Name: name,
		Labels:          map[string]string{clusterv1.ClusterNameLabel: ClusterName, clusterv1.MachineDeploymentNameLabel: owner.GetName()},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, clusterv1.GroupVersion.WithKind(kind))},
	}
}

func (c *ClusterAPI) launch(set *clusterv1.MachineSet, name string, first bool) error {
	m := &clusterv1.Machine{ObjectMeta: childOf(set, "MachineSet", name)}
	m.GenerateName, m.Finalizers, m.Labels[firstLabel] = set.Name+"-new-", []string{clusterv1.MachineFinalizer}, strconv.FormatBool(first)
	m.Spec.ClusterName = ClusterName
	if first {
		m.Spec.ProviderID, m.Status.NodeRef.Name = "metal://"+name, name
	}
	return c.Client.Create(c.ctx, m)
}

// read takes the replicas first, as a controller that acts on them would.
func (c *ClusterAPI) read(group string) (replicas int, _ []clusterv1.Machine, _ error) {
	var deployment clusterv1.MachineDeployment
	if err := c.Client.Get(c.ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: group}, &deployment); err != nil {
		return 0, nil, err
	}
	var machines clusterv1.MachineList
	err := c.Client.List(c.ctx, &machines, client.MatchingLabels{clusterv1.MachineDeploymentNameLabel: group})
	return int(*deployment.Spec.Replicas), machines.Items, err
}

// Census implements Cloud.
func (c *ClusterAPI) Census(group string) (size int, alive []string, _ error) {
	size, machines, err := c.read(group)
	for _, m := range machines {
		if m.Labels[firstLabel] == "true" {
			alive = append(alive, m.Name)
		}
	}
	return size, alive, err
}

// Advance implements Cloud.
func (c *ClusterAPI) Advance() error {
	c.lock.Lock()
	defer c.lock.Unlock()
	var sets clusterv1.MachineSetList
	errs := []error{c.Client.List(c.ctx, &sets)}
	for i := range sets.Items {
		errs = append(errs, c.scale(&sets.Items[i]))
	}
	return errors.Join(errs...)
}

// scale follows a MachineSet's order of deletion: Machines that are being deleted, then marked ones, then any.
func (c *ClusterAPI) scale(set *clusterv1.MachineSet) error {
	replicas, machines, err := c.read(set.Name)
	if err != nil {
		return err
	}
	rank := func(m clusterv1.Machine) int {
		_, marked := m.Annotations[clusterv1.DeleteMachineAnnotation]
		return slices.Index([]bool{m.DeletionTimestamp != nil, marked, true}, true)
	}
	slices.SortFunc(machines, func(a, b clusterv1.Machine) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Name, a.Name)) })
	var ending []*clusterv1.Machine
	for i := range machines {
		if i < len(machines)-replicas || machines[i].DeletionTimestamp != nil {
			ending = append(ending, &machines[i])
		}
	}
	err = sandbox.InParallel(ending, func(m *clusterv1.Machine) error {
		finalize := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
		return errors.Join(client.IgnoreNotFound(c.Client.Delete(c.ctx, m)), client.IgnoreNotFound(c.Client.Patch(c.ctx, m, finalize)))
	})
	for n := len(machines) - len(ending); n < replicas && err == nil; n++ {
		err = c.launch(set, "", false)
	}
	return err
}
