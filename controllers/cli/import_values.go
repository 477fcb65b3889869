package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// These read a setting as its own tool does, and refuse what a ScaleDownPolicy has no room for.

const (
	maxCount    = 100000
	maxDuration = 99999 * time.Hour
)

func parseCount(text string, least, most int) (int32, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("write a whole number from %d to %d", least, most)
	}
	return int32(n), nil
}

func parseNumber(text string, most float64) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !(n >= 0 && n <= most) {
		return 0, fmt.Errorf("write a number from 0 to %g, with a point for a fraction", most)
	}
	return max(n, 0), nil // max turns -0 into 0.
}

func parseBool(text string) (bool, error) {
	b, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("write true or false")
	}
	return b, nil
}

func parseDuration(text string) (v1alpha1.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d > maxDuration {
		return "", errors.New("write a duration with a unit, such as 90s or 10m, that is not negative and 99999h at most")
	}
	return shortDuration(d), nil
}

// parseUnits reads a whole number of minutes or seconds.
func parseUnits(text string, unit time.Duration) (v1alpha1.Duration, error) {
	n, err := parseCount(text, 0, int(maxDuration/unit))
	return shortDuration(time.Duration(n) * unit), err
}

// shortDuration writes 10m where Go writes 10m0s.
func shortDuration(d time.Duration) v1alpha1.Duration {
	text := string(v1alpha1.DurationOf(d))
	return v1alpha1.Duration(strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(text))
}
