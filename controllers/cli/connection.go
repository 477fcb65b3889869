package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

var scheme = runtime.NewScheme()

func init() {
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)))
}

// connection is the way to the cluster that kubectl's flags describe.
type connection struct {
	flags *genericclioptions.ConfigFlags
}

// connectionOf adds kubectl's flags to a command. They are not the root's, because the manager would take them
// and then talk to another cluster than the one they name.
func connectionOf(cmd *cobra.Command) connection {
	c := connection{genericclioptions.NewConfigFlags(true)}
	set := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	c.flags.AddFlags(set)
	set.VisitAll(func(f *pflag.Flag) { f.Hidden = f.Name != "kubeconfig" && f.Name != "context" })
	set.Lookup("context").Usage = "The kubeconfig context to use. kubectl's other connection flags work too"
	cmd.Flags().AddFlagSet(set)
	return c
}

func (c connection) open() (client.WithWatch, error) {
	// The libraries' logs would break up the display, and only repeat the errors that they return.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	config, err := c.flags.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: knownKinds()})
}

// knownKinds saves the round trips of discovery. A kind that is used only in lists across namespaces needs no scope.
func knownKinds() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	for kind := range scheme.AllKnownTypes() {
		scope := meta.RESTScopeRoot
		if kind.Kind == "Pod" || kind.Kind == "ConfigMap" || kind.Kind == "MachineRecord" {
			scope = meta.RESTScopeNamespace
		}
		mapper.Add(kind, scope)
	}
	return mapper
}

// pageSize bounds the untrimmed objects that are in memory at once.
const pageSize = 1000

// each visits the objects of a kind in all namespaces, a page at a time. emptyList returns a list to fill.
func each(ctx context.Context, c client.Reader, emptyList func() client.ObjectList, visit func(client.Object) error) error {
	for next := ""; ; {
		list := emptyList()
		if err := c.List(ctx, list, client.Limit(pageSize), client.Continue(next)); err != nil {
			return err
		}
		if err := meta.EachListItem(list, func(o runtime.Object) error { return visit(o.(client.Object)) }); err != nil {
			return err
		}
		if next = list.GetContinue(); next == "" {
			return nil
		}
	}
}

func drainList() client.ObjectList { return &v1alpha1.NodeDrainList{} }
func nodeList() client.ObjectList  { return &corev1.NodeList{} }

// metadataOf returns empty lists that fetch only the metadata of a kind.
func metadataOf(kind schema.GroupVersionKind) func() client.ObjectList {
	return func() client.ObjectList {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		return list
	}
}

// installed explains the error of listing or creating one of Sluice's kinds.
func installed(err error) error {
	if apierrors.IsNotFound(err) {
		return errors.New("this cluster does not have Sluice's CRDs; install Sluice first (plan and why work without it)")
	}
	return err
}

// completeNames completes the names of the objects of these kinds.
func (c connection) completeNames(kinds ...schema.GroupVersionKind) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		api, err := c.open()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		var names []string
		for _, kind := range kinds {
			// A shell has nowhere to show an error, so offer what can be listed.
			_ = each(cmd.Context(), api, metadataOf(kind), func(o client.Object) error {
				if strings.HasPrefix(o.GetName(), prefix) && !slices.Contains(args, o.GetName()) {
					names = append(names, o.GetName())
				}
				return nil
			})
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

var (
	nodeKind  = schema.GroupVersionKind{Version: "v1", Kind: "Node"}
	podKind   = schema.GroupVersionKind{Version: "v1", Kind: "Pod"}
	drainKind = v1alpha1.GroupVersion.WithKind("NodeDrain")
)

// lockedWrites paces the retries of a write that is locked on an object that others write often.
var lockedWrites = wait.Backoff{Steps: 20, Duration: 10 * time.Millisecond, Factor: 1.2, Jitter: 1}
