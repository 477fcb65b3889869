package remedy

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlcluster "sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/health"
)

// +kubebuilder:rbac:groups=sluice.dev,namespace=sluice-system,resources=machinerecords,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=sluice.dev,namespace=sluice-system,resources=machinerecords/status,verbs=update;patch

// Store is where this cluster's MachineRecords live. It sees no other cluster's.
type Store struct {
	home      ctrlcluster.Cluster
	namespace string
	clusterID string
	remote    bool
}

// NewStore returns the store in a namespace of the control cluster, or of the manager's own if control is nil.
func NewStore(ctx context.Context, manager ctrl.Manager, control *rest.Config, namespace string) (*Store, error) {
	var system corev1.NamespaceList
	if err := manager.GetAPIReader().List(ctx, &system, client.MatchingFields{"metadata.name": metav1.NamespaceSystem}); err != nil {
		return nil, fmt.Errorf("reading the cluster's identity: %w", err)
	}
	if len(system.Items) == 0 {
		return nil, fmt.Errorf("reading the cluster's identity: there is no namespace %s", metav1.NamespaceSystem)
	}
	s := &Store{namespace: namespace, clusterID: string(system.Items[0].UID), remote: control != nil}
	if !s.remote {
		control = manager.GetConfig()
	}
	var err error
	s.home, err = ctrlcluster.New(control, func(o *ctrlcluster.Options) {
		o.Scheme = manager.GetScheme()
		o.Cache = cache.Options{
			DefaultNamespaces:    map[string]cache.Config{namespace: {}},
			DefaultLabelSelector: labels.SelectorFromSet(labels.Set{v1alpha1.RecordClusterLabel: s.clusterID}),
			DefaultTransform:     cache.TransformStripManagedFields(),
		}
	})
	return s, err
}

// key names a node's record. Clusters that share a control namespace may have nodes of the same name.
func (s *Store) key(node string) client.ObjectKey {
	if s.remote {
		node = fmt.Sprintf("%s-%.8s", health.Fit(node, validation.DNS1123SubdomainMaxLength-9), s.clusterID)
	}
	return client.ObjectKey{Namespace: s.namespace, Name: node}
}

// describe sets a record's name, labels and owner, and keeps any labels of others.
func (s *Store) describe(record *v1alpha1.MachineRecord, node *corev1.Node, policy *health.Policy) {
	record.Namespace, record.Name = s.namespace, s.key(node.Name).Name
	record.Labels = labels.Merge(record.Labels, labels.Set{
		v1alpha1.RecordClusterLabel: s.clusterID,
		v1alpha1.RecordNodeLabel:    health.Fit(node.Name, validation.LabelValueMaxLength),
		v1alpha1.RemedyPolicyLabel:  policy.Name,
	})
	// The garbage collector then removes the record even with no manager, and the Node needs no finalizer.
	if !s.remote {
		record.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}}
	}
}

// all returns the records by node name. They are shared with the cache: never change one.
func (s *Store) all(ctx context.Context) (map[string]*v1alpha1.MachineRecord, error) {
	var list v1alpha1.MachineRecordList
	if err := s.home.GetClient().List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing MachineRecords: %w", err)
	}
	records := make(map[string]*v1alpha1.MachineRecord, len(list.Items))
	for i := range list.Items {
		if record := &list.Items[i]; s.named(record) {
			records[string(record.Spec.NodeName)] = record
		}
	}
	return records, nil
}

// named reports whether a record has the name that its node's record must have.
func (s *Store) named(record *v1alpha1.MachineRecord) bool {
	return record.Name == s.key(string(record.Spec.NodeName)).Name
}
