package v1alpha1

import (
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
)

// admitted returns the pattern to which the API server holds a type: the last one in the markers above it.
func admitted(f *testing.F, name string) *regexp.Regexp {
	g := NewWithT(f)
	source, err := os.ReadFile("values.go")
	g.Expect(err).NotTo(HaveOccurred())
	found := regexp.MustCompile(`(\^.*\$).*\n(?://.*\n)*type ` + name + ` string`).FindSubmatch(source)
	g.Expect(found).NotTo(BeNil())
	return regexp.MustCompile(string(found[1]))
}

// A duration that the API server admits must never read as unset, and must survive being written again.
func FuzzDuration(f *testing.F) {
	pattern := admitted(f, "Duration")
	f.Add("1h30m", uint64(0))
	f.Add("99999.999h99999h99999h99999h", uint64(1500*time.Microsecond))
	f.Add("0.001ms", uint64(99999*time.Hour))
	f.Fuzz(func(t *testing.T, text string, nanoseconds uint64) {
		g := NewWithT(t)
		if pattern.MatchString(text) {
			g.Expect(Duration(text).Or(-1)).To(BeNumerically(">=", 0))
		}
		d := time.Duration(nanoseconds % uint64(99999*time.Hour+1))
		g.Expect(pattern.MatchString(string(DurationOf(d)))).To(BeTrue(), "%s", DurationOf(d))
		g.Expect(DurationOf(d).Or(-time.Hour)).To(BeNumerically("~", d, time.Millisecond/2))
	})
}

// A time that the API server admits must be read as that time.
func FuzzTimestamp(f *testing.F) {
	pattern := admitted(f, "Timestamp")
	for _, seed := range []string{"2027-01-02T15:04:05Z", "2027-02-30T00:00:00Z", "2016-12-31T23:59:60Z", "2027-01-02T24:00:00.5+23:59"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !pattern.MatchString(text) || !strfmt.IsDateTime(text) {
			return
		}
		g, moment := NewWithT(t), Timestamp(text).Time()
		g.Expect(moment.Format("2006-01-02T15:04:05")).To(Equal(text[:19]))
		if year := moment.UTC().Year(); year >= 0 && year <= 9999 {
			g.Expect(TimestampOf(moment).Time()).To(BeTemporally("==", moment.Truncate(time.Second)))
		}
	})
}

func FuzzShareOf(f *testing.F) {
	f.Add(uint8(28), uint16(100))
	f.Add(uint8(0), uint16(0))
	f.Fuzz(func(t *testing.T, n uint8, total uint16) {
		percent := 1 + int(n)%100
		share := ShareOf(new(intstr.FromString(strconv.Itoa(percent)+"%")), int(total), intstr.FromInt32(1))
		NewWithT(t).Expect(share).To(Equal(max(1, percent*int(total)/100)))
	})
}
