package drain

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

// Config is what spans all drains.
type Config struct {
	Paused bool
	// MaxUnavailableNodes caps the claimed nodes, held ones included. Nil means no cap.
	MaxUnavailableNodes *int
	// Err is set when the settings cannot be read.
	Err error
}

// ParseConfig reads the data of the ConfigMap. A key that it does not know is an error, since a misspelt pause or
// cap would otherwise be lost in silence.
func ParseConfig(data map[string]string) Config {
	var c Config
	for _, key := range slices.Sorted(maps.Keys(data)) {
		value := strings.TrimSpace(data[key])
		var err error
		var want string
		switch {
		case key != "paused" && key != "maxUnavailableNodes":
			return Config{Err: fmt.Errorf("ConfigMap %s has the unknown key %q; write paused or maxUnavailableNodes", v1alpha1.ConfigMapName, key)}
		case value == "":
		case key == "paused":
			c.Paused, err = strconv.ParseBool(value)
			want = `"true" or "false"`
		default:
			var n uint64
			n, err = strconv.ParseUint(value, 10, 31)
			c.MaxUnavailableNodes, want = new(int(n)), "a whole number of nodes"
		}
		if err != nil {
			return Config{Err: fmt.Errorf("ConfigMap %s has %s: %q; write %s", v1alpha1.ConfigMapName, key, value, want)}
		}
	}
	return c
}
