package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

var _ = Describe("Applying a ScaleDownPolicy", func() {
	const selector = "nodeSelector: {matchLabels: {pool: a}}, "
	written := func(name, spec string) *unstructured.Unstructured {
		object := &unstructured.Unstructured{}
		text := "{apiVersion: sluice.dev/v1alpha1, kind: ScaleDownPolicy, metadata: {name: " + name + "}, spec: {" + spec + "}}"
		Expect(yaml.Unmarshal([]byte(text), object)).To(Succeed())
		return object
	}

	It("takes a bare fraction or a whole number as the excess threshold", func() {
		for name, want := range map[string]float64{"1.5": 1.5, "2": 2} {
			Expect(sb.Client.Create(ctx, written("p"+name, selector+"excessNodesThreshold: "+name))).To(Succeed())
			var policy v1alpha1.ScaleDownPolicy
			Expect(sb.Client.Get(ctx, client.ObjectKey{Name: "p" + name}, &policy)).To(Succeed())
			Expect(policy.Spec.ExcessNodesThreshold).To(HaveValue(Equal(want)))
		}
	})

	It("refuses a bad spec, and says what to write", func() {
		const deletion = selector + "drain: {action: Delete, deletion: {provider: {type: AWS}, "
		for spec, message := range map[string]string{
			"minNodes: 1":                                                        "nodeSelector: Required",
			"nodeSelector: {}":                                                   "an empty selector would match everything",
			selector + "minNodes: -1":                                            "greater than or equal to 0",
			selector + "excessNodesThreshold: -0.5":                              "greater than or equal to 0",
			selector + "utilizationThreshold: 150%":                              "a percentage from 1% to 100%",
			selector + "maxNodesPerRound: 0":                                     "a number from 1 to 1000",
			selector + "unneededFor: '10'":                                       "write a duration with a unit",
			selector + "cooldown: {afterFailure: 1d}":                            "write a duration with a unit",
			selector + "groups: {atomic: true}":                                  "groups.atomic needs groups.label",
			selector + "drain: {action: Cordon}":                                 "write action Drain or Delete",
			selector + "drain: {action: Delete}":                                 "needs deletion.provider.type",
			selector + "drain: {eviction: {barePods: Leave}}":                    "refuses Leave",
			selector + "windows: [{start: '9:00', end: '17'}]":                   "HH:MM",
			deletion + "replace: true}}":                                         `unknown field "spec.drain.deletion.replace"`,
			selector + "drain: {deletion: {provider: {type: AWS}}}":              "deletion is only for action Delete",
			selector + "drain: {eviction: {podSelector: {matchLabels: {a: b}}}}": "refuses eviction.podSelector",
		} {
			Expect(sb.Client.Create(ctx, written("bad", spec), client.FieldValidation("Strict"))).To(MatchError(ContainSubstring(message)), spec)
		}
		Expect(sb.Client.Create(ctx, written(strings.Repeat("n", 64), selector))).To(MatchError(ContainSubstring("63 characters")))
	})
})
