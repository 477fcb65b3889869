package provider

import (
	"fmt"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Settings are a provider's credentials and endpoints. They come from one Secret or else from the manager's
// environment, never from both, so that a Secret cannot send the manager's own identity to an endpoint.
type Settings struct {
	// Secret is nil for the workload's identity.
	Secret *corev1.Secret
}

// Get returns a setting, or the empty string.
func (s Settings) Get(key string) string {
	if s.Secret == nil {
		return os.Getenv(key)
	}
	return strings.TrimSpace(string(s.Secret.Data[key]))
}

// Require returns an error that names the keys that the Secret lacks.
func (s Settings) Require(keys ...string) error {
	var missing []string
	for _, key := range keys {
		if s.Get(key) == "" {
			missing = append(missing, key)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("it has no %s", strings.Join(missing, " and no "))
	}
	return nil
}
