package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// choice is a flag that takes one of a few words, in any case.
type choice[T ~string] struct {
	value   *T
	options []T
}

func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, shorthand, usage string, options ...T) {
	c := choice[T]{value, options}
	cmd.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(c.words(), ", "))
	// It fails only for a flag that does not exist or has a completion already.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words(), cobra.ShellCompDirectiveNoFileComp))
}

func (c choice[T]) words() []string {
	words := make([]string, len(c.options))
	for i, option := range c.options {
		words[i] = string(option)
	}
	return words
}

func (c choice[T]) Type() string   { return "string" }
func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Set(text string) error {
	i := slices.IndexFunc(c.options, func(option T) bool { return strings.EqualFold(string(option), text) })
	if i < 0 {
		return fmt.Errorf("write one of %s", strings.Join(c.words(), ", "))
	}
	*c.value = c.options[i]
	return nil
}

// selectorFlag is a label selector as kubectl takes it.
type selectorFlag struct{ value **v1alpha1.Selector }

func (selectorFlag) Type() string   { return "selector" }
func (selectorFlag) String() string { return "" }

var operators = map[selection.Operator]metav1.LabelSelectorOperator{
	selection.Equals: metav1.LabelSelectorOpIn, selection.DoubleEquals: metav1.LabelSelectorOpIn, selection.In: metav1.LabelSelectorOpIn,
	selection.NotEquals: metav1.LabelSelectorOpNotIn, selection.NotIn: metav1.LabelSelectorOpNotIn,
	selection.Exists: metav1.LabelSelectorOpExists, selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
}

func (f selectorFlag) Set(text string) error {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return err
	}
	if len(requirements) == 0 {
		return fmt.Errorf("an empty selector would match everything; write one such as pool=old")
	}
	selector := &v1alpha1.Selector{}
	for _, r := range requirements {
		requirement := v1alpha1.Requirement{Key: r.Key(), Operator: operators[r.Operator()]}
		for _, value := range r.Values().List() {
			requirement.Values = append(requirement.Values, v1alpha1.LabelValue(value))
		}
		_, taken := selector.MatchLabels[r.Key()]
		switch {
		case requirement.Operator == "":
			return fmt.Errorf("%q compares numbers, which a selector in an object cannot; list the values with in (...)", r.String())
		case requirement.Operator == metav1.LabelSelectorOpIn && len(requirement.Values) == 1 && !taken:
			if selector.MatchLabels == nil {
				selector.MatchLabels = map[string]v1alpha1.LabelValue{}
			}
			selector.MatchLabels[r.Key()] = requirement.Values[0]
		default:
			selector.MatchExpressions = append(selector.MatchExpressions, requirement)
		}
	}
	*f.value = selector
	return nil
}

// nodeName returns the name in NAME or node/NAME, as `kubectl get nodes -o name` prints it.
func nodeName(arg string) string {
	if kind, name, ok := strings.Cut(arg, "/"); ok && slices.Contains([]string{"node", "nodes", "no"}, kind) {
		return name
	}
	return arg
}

// drainName returns the name in NAME or nodedrain/NAME.
func drainName(arg string) string {
	if kind, name, ok := strings.Cut(arg, "/"); ok && slices.Contains([]string{"nodedrain", "nodedrains", "nd", "nodedrain.sluice.dev"}, kind) {
		return name
	}
	return arg
}
