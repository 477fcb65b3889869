package provider

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Throttled is an API's request to slow down.
type Throttled struct {
	error
	// RetryAfter is the pause that the API asked for, or zero.
	RetryAfter time.Duration
}

// Throttle marks err as a request to slow down, for as long as the reply's header says.
func Throttle(err error, header http.Header) error {
	seconds, _ := strconv.ParseInt(header.Get("Retry-After"), 10, 32)
	return Throttled{err, time.Duration(seconds) * time.Second}
}

// Foreign is the error for a machine whose provider ID does not have this form.
func Foreign(machine Machine, form string) error {
	if machine.ProviderID == "" {
		return fmt.Errorf("node %s has no spec.providerID; wait for its cloud controller to set one, or choose provider NodeObject",
			machine.NodeName)
	}
	return fmt.Errorf("node %s has the provider ID %.160q, which is not of the form %s; check the provider's type",
		machine.NodeName, machine.ProviderID, form)
}

// Unanswered returns why a request got no reply, without its URL or local port, which differ from try to try.
func Unanswered(err error) error {
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("no reply: %w", &net.OpError{Op: failure.Op, Addr: failure.Addr, Err: failure.Err})
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("no reply: %w", failure.Err)
	}
	return err
}
