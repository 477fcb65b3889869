package cli

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/cluster"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// The largest cluster that is read: twice what Kubernetes supports.
const (
	maxNodes   = 10_000
	maxPods    = 300_000
	maxObjects = 1_000_000
)

const dumpCommand = "kubectl get nodes,pods,namespaces,services,deployments,replicasets,statefulsets,pdb,pv,pvc,storageclasses,csinodes,volumeattachments --all-namespaces -o json"

// snapshot is a cluster as it was when it was listed or dumped.
type snapshot struct {
	view *cluster.View
	// settings has, by namespace, the data of each ConfigMap in a dump that is named as the manager's is.
	settings map[string]map[string]string

	mutex sync.Mutex
	count map[string]int
	total int
}

// snapshotKinds are the kinds that a snapshot keeps.
var snapshotKinds = sync.OnceValue(func() map[schema.GroupVersionKind]bool {
	kinds := map[schema.GroupVersionKind]bool{}
	for _, object := range cluster.Kinds() {
		kinds[printable(object).GetObjectKind().GroupVersionKind()] = true
	}
	return kinds
})

// source is where a command gets its snapshot: files, or else the cluster.
type source struct {
	connection
	files []string
}

func sourceOf(cmd *cobra.Command) *source {
	s := &source{connection: connectionOf(cmd)}
	cmd.Flags().StringArrayVarP(&s.files, "filename", "f", nil, "Read a dump of YAML or JSON instead of a cluster; - is standard input. May be repeated")
	return s
}

func (s *source) load(cmd *cobra.Command) (*snapshot, error) {
	snap := &snapshot{view: cluster.Of(), count: map[string]int{}, settings: map[string]map[string]string{}}
	if len(s.files) > 0 {
		return snap, snap.read(s.files, cmd.InOrStdin(), cmd.ErrOrStderr())
	}
	api, err := s.open()
	if err != nil {
		return nil, err
	}
	return snap, snap.list(cmd.Context(), api, cmd.ErrOrStderr())
}

func (s *snapshot) add(kind string, object client.Object) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.count[kind]++
	if s.total++; s.count["Node"] > maxNodes || s.count["Pod"] > maxPods || s.total > maxObjects {
		return fmt.Errorf("the cluster is too large: the limits are %d nodes, %d pods and %d objects in all", maxNodes, maxPods, maxObjects)
	}
	s.view.Put(object)
	return nil
}

func (s *snapshot) list(ctx context.Context, api client.Reader, warnings io.Writer) error {
	group, ctx := errgroup.WithContext(ctx)
	for kind := range snapshotKinds() {
		group.Go(func() error {
			emptyList := func() client.ObjectList {
				list, _ := scheme.New(kind.GroupVersion().WithKind(kind.Kind + "List")) // Each kind has its list.
				return list.(client.ObjectList)
			}
			err := each(ctx, api, emptyList, func(o client.Object) error { return s.add(kind.Kind, o) })
			// Sluice need not be installed, and a role that reads the cluster will then not name its kinds.
			if kind.Group == v1alpha1.GroupVersion.Group && apierrors.IsForbidden(err) {
				s.mutex.Lock()
				defer s.mutex.Unlock()
				say(warnings, "warning: you may not list the kind %s, so this assumes that there is none", kind.Kind)
				return nil
			}
			return client.IgnoreNotFound(err)
		})
	}
	return group.Wait()
}

func (s *snapshot) read(files []string, stdin io.Reader, warnings io.Writer) error {
	for _, file := range files {
		if err := readFile(file, stdin, s.decode); err != nil {
			return err
		}
	}
	for _, kind := range []string{"Node", "Pod"} {
		if s.count[kind] == 0 {
			return fmt.Errorf("the dump has no %s; make it with\n%s", kind, dumpCommand)
		}
	}
	if gaps := s.gaps(); len(gaps) > 0 {
		say(warnings, "warning: the dump has %s. If the cluster has them, the answer may be wrong; dump it with", strings.Join(gaps, ", "))
		say(warnings, "  %s", dumpCommand)
	}
	var silent []string
	for _, node := range cluster.Sorted(cluster.All[*corev1.Node](s.view)) {
		if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady }) {
			silent = append(silent, node.Name)
		}
	}
	if len(silent) > 0 {
		say(warnings, "warning: the dump has no Ready condition for node %s, which therefore counts as not ready", report.List(silent))
	}
	return nil
}

func (s *snapshot) decode(m manifest) error {
	kind := m.GroupVersionKind()
	if kind == corev1.SchemeGroupVersion.WithKind("ConfigMap") && path.Base(m.name) == v1alpha1.ConfigMapName {
		return s.decodeSettings(m)
	}
	if !snapshotKinds()[kind] {
		// Skipping a budget of an older version would make nodes look free to go.
		for known := range snapshotKinds() {
			if known.Kind == kind.Kind && (known.Group == kind.Group || m.APIVersion == "") {
				return fmt.Errorf("a %s has apiVersion %q, and only %s is read", m.Kind, m.APIVersion, known.GroupVersion())
			}
		}
		return nil
	}
	empty, _ := scheme.New(kind) // It is a snapshot's kind.
	object := empty.(client.Object)
	if err := utiljson.Unmarshal(m.text, object); err != nil {
		return fmt.Errorf("%s %s: %w", m.Kind, m.name, err)
	}
	if object.GetName() == "" || object.GetUID() == "" {
		return fmt.Errorf("%s %s lacks a name or a uid, so it does not come from a cluster; dump it with kubectl get", m.Kind, m.name)
	}
	return s.add(m.Kind, object)
}

func (s *snapshot) decodeSettings(m manifest) error {
	var settings corev1.ConfigMap
	if err := utiljson.Unmarshal(m.text, &settings); err != nil {
		return fmt.Errorf("%s %s: %w", m.Kind, m.name, err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.settings[settings.Namespace] = settings.Data
	return nil
}

// gaps names the kinds that a dump seems to have left out.
func (s *snapshot) gaps() []string {
	needed := map[string]bool{"PodDisruptionBudget": true}
	for _, pod := range cluster.All[*corev1.Pod](s.view) {
		if owner := cluster.Owner(pod); owner != nil {
			needed[owner.Kind] = true
		}
		if len(cluster.ClaimNames(pod)) > 0 {
			needed["PersistentVolumeClaim"], needed["PersistentVolume"] = true, true
		}
	}
	needed["Deployment"] = needed["ReplicaSet"]
	var gaps []string
	for _, kind := range []string{"PodDisruptionBudget", "Deployment", "ReplicaSet", "StatefulSet", "PersistentVolumeClaim", "PersistentVolume"} {
		if needed[kind] && s.count[kind] == 0 {
			gaps = append(gaps, "no "+kind)
		}
	}
	return gaps
}
