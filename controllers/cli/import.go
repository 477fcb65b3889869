package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/controllers/internal/report"
)

// imported is another tool's settings as a policy, with what was lost or changed on the way.
type imported struct {
	// tool names the policy unless the user does.
	tool  string
	spec  v1alpha1.ScaleDownPolicySpec
	notes []string
}

func (i *imported) note(format string, args ...any) {
	i.notes = append(i.notes, fmt.Sprintf(format, args...))
}

// everyNode is what a policy selects when the user names no pool: a policy's selector may not be empty.
var everyNode = v1alpha1.Selector{MatchExpressions: []v1alpha1.Requirement{{Key: corev1.LabelHostname, Operator: metav1.LabelSelectorOpExists}}}

func importCommand() *cobra.Command {
	var (
		f          format
		file, name string
		selector   *v1alpha1.Selector
	)
	cmd := &cobra.Command{
		Use:   "import (-f FILE | -- CLUSTER-AUTOSCALER-FLAGS...)",
		Short: "Print the ScaleDownPolicy for the settings of node-refiner or Cluster Autoscaler",
		Long: `Print a ScaleDownPolicy for node-refiner's ConfigMap, or for Cluster Autoscaler's Deployment, Pod or flags.
What cannot be carried over is named on standard error. The policy is a dry run until you change that.`,
		Example: `  kubectl get configmap node-refiner-cm -o yaml | sluice import -f -
  kubectl -n kube-system get deployment cluster-autoscaler -o yaml | sluice import -f -
  sluice import -l pool=workers -- --scale-down-unneeded-time=5m --drain-priority-config=0:60,1000:300`,
	}
	cmd.Flags().StringVarP(&file, "filename", "f", "", "A file of YAML or JSON, or - for standard input")
	cmd.Flags().StringVar(&name, "name", "", "The policy's name. By default it is the tool's")
	cmd.Flags().VarP(selectorFlag{&selector}, "selector", "l", "The policy's pool. By default it is every node")
	formatFlag(cmd, &f)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w\nCluster Autoscaler's own flags go after --", err)
	})
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		var result *imported
		var err error
		switch {
		case (file != "") == (cmd.ArgsLenAtDash() == 0) || file != "" && len(args) > 0:
			return usagef("pass either -f FILE, or -- and then Cluster Autoscaler's flags")
		case name != "" && len(validation.IsDNS1123Label(name)) > 0:
			return usagef("--name takes up to 63 lower-case letters, digits and dashes")
		case file != "":
			result, err = importFile(file, cmd.InOrStdin())
		default:
			result, err = importAutoscaler(args)
		}
		if err != nil {
			return err
		}
		policy := &v1alpha1.ScaleDownPolicy{ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(name, result.tool)}, Spec: result.spec}
		policy.Spec.NodeSelector, policy.Spec.DryRun = *cmp.Or(selector, &everyNode), true
		if selector == nil {
			result.note("nodeSelector takes every node but the control plane; narrow it with --selector")
		}
		result.note("dryRun is true; remove it once the plan in the policy's status looks right and %s no longer scales down", result.tool)
		for _, note := range result.notes {
			say(cmd.ErrOrStderr(), "note: %s", note)
		}
		return f.print(cmd.OutOrStdout(), printable(policy))
	}
	return cmd
}

// importFile imports the one object in a file that holds a tool's settings.
func importFile(file string, stdin io.Reader) (*imported, error) {
	var (
		mutex   sync.Mutex
		sources []string
		result  *imported
	)
	err := readFile(file, stdin, func(m manifest) error {
		found, err := importManifest(m)
		if found != nil {
			mutex.Lock()
			defer mutex.Unlock()
			sources, result = append(sources, strings.ToLower(m.Kind)+" "+m.name), found
		}
		return err
	})
	switch slices.Sort(sources); {
	case err != nil:
		return nil, err
	case len(sources) == 0:
		return nil, errors.New("the file has neither a ConfigMap with node-refiner's keys, nor a Deployment or Pod that runs cluster-autoscaler")
	case len(sources) > 1:
		return nil, fmt.Errorf("the file has settings in %s; pass one of them", report.List(sources))
	}
	return result, nil
}

// importManifest returns the settings in an object, or nil.
func importManifest(m manifest) (*imported, error) {
	var object struct {
		Data map[string]string `json:"data"`
		Spec struct {
			corev1.PodSpec `json:",inline"`
			Template       corev1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	}
	if !slices.Contains([]string{"ConfigMap", "Deployment", "Pod"}, m.Kind) {
		return nil, nil
	}
	if err := utiljson.Unmarshal(m.text, &object); err != nil {
		return nil, fmt.Errorf("%s: %w (Kubernetes takes only strings in a ConfigMap's data and a container's args: quote the value)", m.Kind, err)
	}
	if m.Kind == "ConfigMap" && isRefiner(path.Base(m.name), object.Data) {
		return importRefiner(object.Data)
	}
	for _, c := range slices.Concat(object.Spec.Containers, object.Spec.Template.Spec.Containers) {
		words := slices.Concat(c.Command, c.Args)
		if !strings.Contains(c.Name+" "+c.Image, "cluster-autoscaler") {
			continue
		}
		if len(c.Command) > 0 {
			if words = words[1:]; strings.HasSuffix(c.Command[0], "sh") {
				return nil, fmt.Errorf("container %s starts through a shell, which may change its flags; pass them after -- instead", c.Name)
			}
		}
		return importAutoscaler(words)
	}
	return nil, nil
}
