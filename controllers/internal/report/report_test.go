package report

import (
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
)

func TestLine(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Line("a\x1b[2J\r\nb\u202ec \u00e9")).To(Equal("a [2J  b c \u00e9"))
	long := Line(strings.Repeat("\u00e9", 400))
	g.Expect(long).To(HaveSuffix("..."))
	g.Expect(len(long)).To(BeNumerically("<=", maxLine))
	g.Expect(utf8.ValidString(long)).To(BeTrue())
}
