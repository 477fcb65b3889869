package main

import (
	"os"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
)

func TestReferenceIsCurrentAndWhole(t *testing.T) {
	g := NewWithT(t)
	text, err := reference("../..")
	g.Expect(err).NotTo(HaveOccurred())
	committed, err := os.ReadFile("../../docs/reference.md")
	g.Expect(err).NotTo(HaveOccurred())
	if string(committed) != text {
		t.Error("docs/reference.md is out of date; run make generate")
	}

	g.Expect(regexp.MustCompile(`(?m)^.*\|  \|$`).FindAllString(text, -1)).To(BeEmpty(), "fields without a description")
	var targets []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(text, -1) {
		targets = append(targets, link("", heading[1])[len("[]"):])
	}
	g.Expect(regexp.MustCompile(`\(#[^)]*\)`).FindAllString(text, -1)).To(HaveEach(BeElementOf(targets)))
}
