package cli

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("why", func() {
	const aIsHeld = `uid: node-a
    annotations:
      sluice.dev/claim: '{"version":1,"holders":[{"kind":"NodeDrain","name":"kernel","uid":"1","stage":"Resting"}]}'`
	why := func(node, data string, args ...string) outcome {
		dump := strings.Replace(dumpYAML, "uid: node-a", aIsHeld, 1) + fmt.Sprintf(
			"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: sluice-config, namespace: sluice-system}, data: {%s}}", data)
		return sluice(dump, append([]string{"why", node, "-f", "-"}, args...)...)
	}

	DescribeTable("names the setting that would keep a drain from starting",
		func(data, message string) {
			Expect(why("b", data).Out).To(MatchRegexp(`A new drain would not start: .*` + message))
		},
		Entry(nil, `paused: "true"`, "all drains are paused"),
		Entry(nil, `maxUnavailableNodes: "1"`, "maxUnavailableNodes is 1; waiting for NodeDrain kernel"),
		Entry(nil, `maxUnavailableNodes: "0"`, "is 0; raise it"),
		Entry(nil, `pause: "true"`, `unknown key "pause"`),
	)

	It("asks where the manager runs if the dump's settings are in another namespace", func() {
		Expect(why("b", `paused: "true"`, "--manager-namespace=other")).To(And(HaveField("Out", BeEmpty()), HaveField("Err", ContainSubstring("in namespace sluice-system but not in other"))))
	})

	It("names no setting that leaves a drain free to start", func() {
		for _, result := range []outcome{
			why("b", `maxUnavailableNodes: "2"`), why("a", `maxUnavailableNodes: "1"`),
		} {
			Expect(result.Out).To(And(HavePrefix("Node "), Not(ContainSubstring("would not start"))))
		}
	})
})
