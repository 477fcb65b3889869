package cli

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// expectStorable fails unless a spec keeps to the bounds of the CRD.
func expectStorable(t *testing.T, spec v1alpha1.ScaleDownPolicySpec) {
	g := NewWithT(t)
	g.Expect(yaml.Marshal(spec)).Error().NotTo(HaveOccurred())
	eviction := spec.Drain.Eviction
	durations := []v1alpha1.Duration{spec.UnneededFor, spec.UnreadyFor, spec.Cooldown.AfterNodeAdded, spec.Cooldown.AfterScaleDown, spec.Cooldown.AfterFailure, eviction.MaxGracePeriod}
	for _, band := range eviction.PriorityBands {
		durations = append(durations, band.GracePeriod)
	}
	for _, d := range durations {
		g.Expect(storableDuration.MatchString(string(d))).To(BeTrue(), "%q", d)
	}
	g.Expect(len(eviction.PriorityBands)).To(BeNumerically("<=", 16))
	g.Expect(*spec.ExcessNodesThreshold).To(BeNumerically("~", maxCount/2, maxCount/2))
	if spec.UtilizationThreshold != nil {
		g.Expect([]string{spec.UtilizationThreshold.StrVal, spec.MaxUnreadyNodes.StrVal}).To(HaveEach(MatchRegexp(`^(100|[1-9][0-9]?)%$`)))
	}
}

var storableDuration = regexp.MustCompile(`^([0-9]{1,5}([.][0-9]{1,3})?(h|m|s|ms)){0,4}$`)

func FuzzImportAutoscaler(f *testing.F) {
	for _, seed := range []string{
		"--drain-priority-config=0:60,1000:300", "--drain-priority-config -1:0,2147483648:1", "--scale-down-unneeded-time=1.5us --v 4",
		"--scale-down-unready-time=99999h --max-graceful-termination-sec=359996400", "--scale-down-utilization-threshold=NaN",
		"--max-total-unready-percentage=1e-9 --max-drain-parallelism=1000", "-- - --=",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		g := NewWithT(t)
		result, err := importAutoscaler(strings.Split(line, " "))
		if err != nil {
			g.Expect(err).To(MatchError(Or(HavePrefix("--"), ContainSubstring("is not a flag"))), "a refusal names its flag")
			return
		}
		expectStorable(t, result.spec)
		given := must(splitFlags(strings.Split(line, " ")))
		for name := range given {
			if _, carried := autoscalerDefaults[name]; !carried {
				g.Expect(result.notes).To(ContainElement(ContainSubstring("--"+name)), "no flag is lost in silence")
			}
		}
		if text, ok := given["scale-down-unneeded-time"]; ok {
			g.Expect(result.spec.UnneededFor.Or(-time.Hour)).To(BeNumerically("~", must(time.ParseDuration(text)), time.Millisecond))
		}
	})
}

func FuzzImportRefiner(f *testing.F) {
	f.Add("True", "10", "1.5", "3")
	f.Add("0", "5999940", "-0", "+100000")
	f.Add("yes", "9223372036854775807", "Inf", "-1")
	f.Fuzz(func(t *testing.T, enabled, minutes, excess, nodes string) {
		data := map[string]string{"drainer_enabled": enabled, "time_gap": minutes, "excess_nodes_threshold": excess, "minimum_nodes": nodes}
		g := NewWithT(t)
		result, err := importRefiner(data)
		if err != nil {
			key, _, _ := strings.Cut(err.Error(), " is ")
			g.Expect(data).To(HaveKey(key), "a refusal names its key")
			return
		}
		expectStorable(t, result.spec)
		g.Expect(result.spec.Cooldown.AfterScaleDown.Or(-1).Minutes()).To(BeEquivalentTo(must(strconv.Atoi(minutes))))
		g.Expect(*result.spec.MinNodes).To(BeNumerically("==", must(strconv.Atoi(nodes))))
		g.Expect(*result.spec.ExcessNodesThreshold).To(BeNumerically("==", must(strconv.ParseFloat(excess, 64))))
		g.Expect(*result.spec.Enabled).To(Equal(must(strconv.ParseBool(enabled))))
	})
}
