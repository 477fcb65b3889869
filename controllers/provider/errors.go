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

// Refusal is the error of a request that is known to have had no effect. After any other error it may have had one.
type Refusal struct {
	error
	// Throttled is an API's request to slow down, and RetryAfter the pause that it asked for, or zero.
	Throttled  bool
	RetryAfter time.Duration
}

// Refuse marks an error that is not nil as a Refusal.
func Refuse(err error) error {
	if err == nil || Refused(err) {
		return err
	}
	return Refusal{error: err}
}

// Refused reports whether an error is a Refusal.
func Refused(err error) bool { return errors.As(err, &Refusal{}) }

// Throttle marks err as a request to slow down, for as long as the reply's header says.
func Throttle(err error, header http.Header) error {
	seconds, _ := strconv.ParseInt(header.Get("Retry-After"), 10, 32)
	return Refusal{err, true, time.Duration(seconds) * time.Second}
}

// Throttled returns the pause that an error asks for, and whether it is a request to slow down.
func Throttled(err error) (time.Duration, bool) {
	refusal, _ := errors.AsType[Refusal](err)
	return refusal.RetryAfter, refusal.Throttled
}

// Reword returns an error of the same kind with this text, and with nothing behind it to unwrap.
func Reword(err error, text string) error {
	if refusal, ok := errors.AsType[Refusal](err); ok {
		refusal.error = errors.New(text)
		return refusal
	}
	return errors.New(text)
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
