package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/test/sandbox"
)

var _ = Describe("The NodeDrain CRD", Label("drain"), func() {
	const deletes = `nodeNames: [a], action: Delete, deletion: {provider: {type: NodeObject}}`
	apply := func(spec string) error {
		var d unstructured.Unstructured
		Expect(yaml.Unmarshal([]byte(`{apiVersion: sluice.dev/v1alpha1, kind: NodeDrain, metadata: {name: d}, spec: {`+spec+`}}`), &d)).To(Succeed())
		return sb.Apply(ctx, &d)
	}

	It("refuses a malformed or dangerous spec, and says what to write", func() {
		for spec, message := range map[string]string{
			`reason: why`: "exactly one of nodeNames and nodeSelector",
			`nodeNames: [a], nodeSelector: {matchLabels: {a: b}}`: "exactly one of nodeNames and nodeSelector",
			`nodeSelector: {}`: "an empty selector would match everything",
			`nodeSelector: {matchLabels: {}, matchExpressions: []}`:      "an empty selector would match everything",
			`nodeSelector: {matchExpressions: [{key: a, operator: In}]}`: "In and NotIn need values",
			`nodeNames: []`: "at least 1 items",
			`nodeNames: [` + strings.Join(sandbox.Names("n", 1001), ",") + `]`:                                 "at most 1000 items",
			`nodeNames: [a], action: Delete`:                                                                   "needs deletion.provider.type",
			`nodeNames: [a], deletion: {provider: {type: AWS}}`:                                                "only for action Delete",
			`nodeSelector: {matchLabels: {a: b}}, action: Delete, deletion: {provider: {type: AWS}}`:           "needs createdBefore",
			deletes + `, eviction: {podSelector: {matchLabels: {a: b}}}`:                                       "refuses eviction.podSelector",
			deletes + `, eviction: {localStorage: Leave}`:                                                      "refuses Leave",
			deletes + `, holdAutoscalers: true`:                                                                "remove it from action Delete",
			`nodeNames: [a], action: Delete, onFailure: Hold, deletion: {provider: {type: AWS}, atomic: true}`: "remove onFailure: Hold",
			`nodeNames: [a], nodeTimeout: 1d`:                                                                  "such as 90s or 1h30m",
			`nodeNames: [a], nodeTimeout: 9999999999h`:                                                         "such as 90s or 1h30m",
			`nodeNames: [a], nodeTimeout: 0s`:                                                                  "above zero",
			`nodeNames: [a], eviction: {maxGracePeriod: -5s}`:                                                  "such as 90s or 1h30m",
			`nodeNames: [a], maxConcurrent: 0`:                                                                 "from 1 to 1000",
			`nodeNames: [a], maxConcurrent: 99999999999`:                                                       "from 1 to 1000",
			`nodeNames: [a], maxConcurrent: "3"`:                                                               "from 1% to 100%",
			`nodeNames: [a], eviction: {priorityThreshold: 99999999999}`:                                       "priorityThreshold",
			`nodeNames: [a], createdBefore: yesterday`:                                                         "createdBefore",
			`nodeNames: [a], windows: [{start: "25:00", end: "26:00"}]`:                                        "HH:MM",
			`nodeNames: [a], windows: [{start: "01:00", end: "02:00", timeZone: Mars/Olympus}]`:                "IANA time zone",
		} {
			Expect(apply(spec)).To(MatchError(ContainSubstring(message)), spec)
		}
	})

	It("keeps what was asked for fixed, and never reads as finished before a manager has seen it", func() {
		manager.Kill()
		Expect(apply(deletes + `, nodeTimeout: 5m, windows: [{start: "22:00", end: "02:00", timeZone: Europe/Berlin}]`)).To(Succeed())
		Expect(ask{"d"}.object().Status).To(And(HaveField("ObservedGeneration", BeEquivalentTo(-1)), HaveField("Phase", v1alpha1.DrainPending)))
		for spec, message := range map[string]string{
			strings.Replace(deletes, "[a]", "[b]", 1):        "nodeNames is immutable",
			strings.Replace(deletes, "NodeObject", "AWS", 1): "immutable",
			`nodeNames: [a], action: Drain`:                  "action is immutable",
			deletes + `, dryRun: true`:                       "dryRun cannot be turned on again",
		} {
			Expect(apply(spec)).To(MatchError(ContainSubstring(message)), spec)
		}
	})

	It("stalls alone on what only the manager can see is wrong", func() {
		create(sandbox.Nodes("a", "b")...)
		Expect(apply(`nodeSelector: {matchLabels: {"not a key": b}}`)).To(Succeed())
		ask{"d"}.says(v1alpha1.ReasonInvalidSpec, "not a key")
		drainNodes("a").succeeds()
	})
})
