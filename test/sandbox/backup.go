package sandbox

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Backup has objects by their keys in etcd.
type Backup map[string]*unstructured.Unstructured

// Restore writes a backup straight into etcd, in one transaction. Unlike objects made through the API server, these
// keep their UIDs, times and statuses.
func (s *Sandbox) Restore(ctx context.Context, backup Backup) error {
	type put struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value"`
	}
	var operations []map[string]put
	for key, object := range backup {
		value, err := object.MarshalJSON()
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		operations = append(operations, map[string]put{"request_put": {[]byte(key), value}})
	}
	transaction, err := json.Marshal(map[string][]map[string]put{"success": operations})
	if err != nil {
		return err
	}
	response, err := s.askEtcd(ctx, "/v3/kv/txn", string(transaction))
	if err != nil {
		return err
	}
	return response.Body.Close()
}
