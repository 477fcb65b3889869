package v1alpha1

import (
	"os"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
)

func TestEveryReasonIsDocumented(t *testing.T) {
	g := NewWithT(t)
	source, err := os.ReadFile("reasons.go")
	g.Expect(err).NotTo(HaveOccurred())
	docs, err := os.ReadFile("../../docs/reasons.md")
	g.Expect(err).NotTo(HaveOccurred())
	reasons := regexp.MustCompile(`Reason = "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	g.Expect(reasons).NotTo(BeEmpty())
	for _, reason := range reasons {
		g.Expect(string(docs)).To(ContainSubstring("`" + reason[1] + "`"))
	}
}
