package sandbox

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

const auditLog = "audit.log"

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, users: [` + clusterUser + `, "system:apiserver"]}
- {level: None, verbs: [watch]}
- {level: None, resources: [{group: coordination.k8s.io}]}
- {level: Request, resources: [{group: "", resources: [pods/eviction]}]}
- {level: Metadata}
`

// Request is one answered call to the API server. Watches, leases and the cluster's own calls are not logged.
type Request struct {
	User string
	// Verb is get, list, create, update, patch, delete or deletecollection.
	Verb string
	// Resource is such as "nodes" or "pods/eviction".
	Resource, Namespace, Name string
	Code                      int
	DryRun                    bool
	Received, Answered        time.Time
	// Body is kept for evictions only.
	Body json.RawMessage
}

// Requests are in the order of their answers.
type Requests []Request

// Where keeps the requests that match.
func (r Requests) Where(match func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(r), func(request Request) bool { return !match(request) })
}

// By keeps the requests of the given users.
func (r Requests) By(users ...string) Requests {
	return r.Where(func(request Request) bool { return slices.Contains(users, request.User) })
}

// To keeps the requests for a resource, such as "pods/eviction".
func (r Requests) To(resource string) Requests {
	return r.Where(func(request Request) bool { return request.Resource == resource })
}

// accessReviews are questions, although they are asked by creating one.
const accessReviews = "selfsubjectaccessreviews"

// Writes drops the reads.
func (r Requests) Writes() Requests {
	return r.Where(func(request Request) bool {
		return request.Verb != "get" && request.Verb != "list" && request.Resource != accessReviews
	})
}

// Refused keeps the requests that got an error.
func (r Requests) Refused() Requests {
	return r.Where(func(request Request) bool { return request.Code >= 400 })
}

// AuditMark is a place in the audit log.
type AuditMark int64

// Mark returns the present end of the audit log.
func (s *Sandbox) Mark() AuditMark {
	info, err := os.Stat(s.path(auditLog))
	if err != nil {
		return 0
	}
	return AuditMark(info.Size())
}

// dropTornAuditLine removes what a killed API server left half written, which the next would carry on from.
func (s *Sandbox) dropTornAuditLine() error {
	if !s.options.Audit {
		return nil
	}
	log, err := os.ReadFile(s.path(auditLog))
	if err != nil {
		return err
	}
	return os.Truncate(s.path(auditLog), int64(bytes.LastIndexByte(log, '\n')+1))
}

// Requests returns what was answered since a mark. It needs Options.Audit.
func (s *Sandbox) Requests(since AuditMark) (Requests, error) {
	file, err := os.Open(s.path(auditLog))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Starting one byte early drops either the last line's end or a line that the mark fell inside.
	if _, err := file.Seek(max(0, int64(since)-1), io.SeekStart); err != nil {
		return nil, err
	}
	lines := bufio.NewReader(file)
	var requests Requests
	for skip := since > 0; ; skip = false {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return requests, nil
		} else if err != nil {
			return nil, err
		} else if skip {
			continue
		}
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, err
		}
		requests = append(requests, event.request())
	}
}

type auditEvent struct {
	Verb, RequestURI                         string
	User, ImpersonatedUser                   struct{ Username string }
	ObjectRef                                struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus                           struct{ Code int }
	RequestObject                            json.RawMessage
	RequestReceivedTimestamp, StageTimestamp time.Time
}

func (e auditEvent) request() Request {
	return Request{
		User: cmp.Or(e.ImpersonatedUser.Username, e.User.Username), Verb: e.Verb,
		Resource:  path.Join(e.ObjectRef.Resource, e.ObjectRef.Subresource),
		Namespace: e.ObjectRef.Namespace, Name: e.ObjectRef.Name, Code: e.ResponseStatus.Code,
		DryRun:   strings.Contains(e.RequestURI, "dryRun=") || bytes.Contains(e.RequestObject, []byte(`"dryRun"`)),
		Received: e.RequestReceivedTimestamp, Answered: e.StageTimestamp, Body: e.RequestObject,
	}
}
