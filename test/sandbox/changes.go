package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Revision is a point in the cluster's history. All resources share one sequence.
type Revision int64

// Change is one write. Before is nil for a creation, and After for a removal.
type Change struct {
	Revision      Revision
	Before, After client.Object
}

// Revision returns the present point in the cluster's history.
func (s *Sandbox) Revision(ctx context.Context) (Revision, error) {
	response, err := s.askEtcd(ctx, "/v3/kv/range", `{"key":"AA=="}`)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	var answer struct {
		Header struct {
			Revision Revision `json:",string"`
		}
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer.Header.Revision, err
}

type etcdRecord struct {
	Key, Value []byte
	Revision   Revision `json:"mod_revision,string"`
}

// Changes returns, in order, every write since a revision to the keys under some prefixes, such as "/registry/pods/".
// It reads etcd's own log, so it has no gap where the API server restarted. The log goes back at least five minutes.
func (s *Sandbox) Changes(ctx context.Context, since Revision, prefixes ...string) ([]Change, error) {
	end, err := s.Revision(ctx)
	if err != nil {
		return nil, err
	}
	// A key and a range end of one zero byte mean every key, and only that way is the last revision sure to arrive.
	response, err := s.askEtcd(ctx, "/v3/watch",
		fmt.Sprintf(`{"create_request":{"key":"AA==","range_end":"AA==","prev_kv":true,"start_revision":%d}}`, since+1))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var changes []Change
	for stream, last := json.NewDecoder(response.Body), since; last < end; {
		var message struct {
			Result struct {
				Canceled bool
				Events   []struct {
					After  etcdRecord `json:"kv"`
					Before etcdRecord `json:"prev_kv"`
				}
			}
		}
		if err := stream.Decode(&message); err != nil {
			return nil, fmt.Errorf("reading etcd's log: %w", err)
		}
		if message.Result.Canceled {
			return nil, fmt.Errorf("etcd's log no longer goes back to revision %d", since)
		}
		for _, event := range message.Result.Events {
			last = event.After.Revision
			if !slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(event.After.Key, []byte(prefix)) }) {
				continue
			}
			before, beforeErr := s.decode(event.Before)
			after, afterErr := s.decode(event.After)
			if err := errors.Join(beforeErr, afterErr); err != nil {
				return nil, fmt.Errorf("decoding %s: %w", event.After.Key, err)
			}
			changes = append(changes, Change{Revision: last, Before: before, After: after})
		}
	}
	return changes, nil
}

func (s *Sandbox) decode(record etcdRecord) (client.Object, error) {
	if record.Value == nil {
		return nil, nil
	}
	object, _, err := serializer.NewCodecFactory(s.Client.Scheme()).UniversalDeserializer().Decode(record.Value, nil, nil)
	if err != nil {
		return nil, err
	}
	return object.(client.Object), nil
}

func (s *Sandbox) askEtcd(ctx context.Context, path, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.etcd+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err == nil && response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("etcd answers %s at %s", response.Status, path)
	}
	return response, err
}
