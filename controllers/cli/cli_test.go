package cli

import (
	"context"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestCLI(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "CLI")
}

type outcome struct {
	Code     int
	Out, Err string
}

// sluice runs a command line that needs no cluster. Those that do are tested in test/e2e.
func sluice(stdin string, args ...string) outcome {
	var out, errs strings.Builder
	root := newRoot(append([]string{"sluice"}, args...))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&errs)
	return outcome{execute(context.Background(), root), out.String(), errs.String()}
}

func failWith(code int, text string) OmegaMatcher {
	return And(HaveField("Code", code), HaveField("Out", ""), HaveField("Err", ContainSubstring(text)))
}

var _ = DescribeTable("A command line that makes no sense exits 2, and says why",
	func(line, why string) { Expect(sluice("", strings.Fields(line)...)).To(failWith(exitUsage, why)) },
	Entry(nil, "drian a", "drain"),
	Entry(nil, "plan -f - --nope", "unknown flag"),
	Entry(nil, "plan -f - -o xml", "json, yaml"),
	Entry(nil, "plan -f - --excess-nodes NaN", "from 0"),
	Entry(nil, "plan -f - --policy a --policy-file b", "none of the others"),
	Entry(nil, "why", "1 arg"),
	Entry(nil, "import", "either -f"),
	Entry(nil, "import --scale-down-enabled=false", "go after --"),
	Entry(nil, "drain --dry-run=client", "name the nodes"),
	Entry(nil, "drain --dry-run=client a -l pool=old", "not both"),
	Entry(nil, "drain --dry-run=client --selector=", "match everything"),
	Entry(nil, "drain --dry-run=client -l size>2", "compares numbers"),
	Entry(nil, "drain --dry-run=client a --disable-eviction", "bypass disruption budgets"),
	Entry(nil, "drain --dry-run=client a --grace-period=0", "shortest safe value"),
	Entry(nil, "drain --dry-run=client a --skip-wait-for-delete-timeout=60", "may still run"),
	Entry(nil, "drain --dry-run=client a --ignore-daemonsets=false", "never block"),
	Entry(nil, "drain --dry-run=client a --grace-period=18446744074", "359996400 seconds at most"),
	Entry(nil, "drain --dry-run=client a --node-timeout=100000h", "99999h at most"),
	Entry("too many nodes", "drain --dry-run=client"+strings.Repeat(" a", 1001), "1000 nodes at most"),
	Entry(nil, "plan -f - --excess-nodes 100001", "to 100000"),
	Entry(nil, "plan -f - --min-nodes 100001", "to 100000"),
	Entry(nil, "import -f - --name "+strings.Repeat("n", 64), "63"),
	Entry(nil, "drain --dry-run=client a --action=Delete", "needs --provider"),
	Entry(nil, "drain --dry-run=client a --provider=AWS", "only for --action=Delete"),
)
