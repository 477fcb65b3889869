package controllers

import (
	"context"
	"errors"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/sluice-operator/sluice/controllers/internal/cluster"
)

// pageSize bounds how many untrimmed objects of a kind are in memory at once.
const pageSize = 500

// intake trims objects as they come from the API server. An informer's transform would do so only once a whole list
// is in memory, and would trim each object of a streamed list twice.
type intake struct {
	api    toolscache.ListerWatcherWithContext
	sharer *cluster.Sharer
	store  toolscache.Store
}

func newTrimmingInformer(
	sharer *cluster.Sharer, api toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	in := &intake{api: toolscache.ToListerWatcherWithContext(api), sharer: sharer}
	source := &toolscache.ListWatch{ListWithContextFunc: in.list, WatchFuncWithContext: in.watch}
	informer := toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	in.store = informer.GetStore()
	return informer
}

// list returns one page. It serves an API server that does not stream lists.
func (in *intake) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	// With a resource version the API server may ignore the limit. With none it gives the latest, which is never older.
	options.ResourceVersion, options.Limit = "", pageSize
	page, err := in.api.ListWithContext(ctx, options)
	if apierrors.IsResourceExpired(err) {
		// Told this, the informer would ask once more and take that one page for the whole list.
		return nil, errors.New("the list expired before its last page, and will start again")
	}
	if err != nil {
		return nil, err
	}
	return page, meta.EachListItem(page, func(item runtime.Object) error {
		in.sharer.Trim(item.(cluster.Object))
		return nil
	})
}

func (in *intake) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	events, err := in.api.WatchWithContext(ctx, options)
	if err != nil {
		return nil, err
	}
	w := &trimmedWatch{source: events, events: make(chan watch.Event)}
	ctx, w.cancel = context.WithCancel(ctx)
	go func() {
		defer close(w.events)
		for event := range events.ResultChan() {
			select {
			case w.events <- in.admit(event):
			case <-ctx.Done():
				return
			}
		}
	}()
	return w, nil
}

func (in *intake) admit(event watch.Event) watch.Event {
	// A bookmark's annotation ends a streamed list, so it must stay.
	if event.Type == watch.Bookmark || event.Type == watch.Error {
		return event
	}
	object := event.Object.(cluster.Object)
	if event.Type == watch.Added {
		// After a watch has expired every object comes again, and the old ones stay until the last has come.
		item, _, _ := in.store.Get(object)
		if held, ok := item.(cluster.Object); ok && standsFor(held, object) {
			return watch.Event{Type: watch.Added, Object: held}
		}
	}
	in.sharer.Trim(object)
	return event
}

// standsFor is false for an object that is held in a compact type, since the informer takes only the API's own.
func standsFor(held, object cluster.Object) bool {
	return held.GetUID() == object.GetUID() && held.GetResourceVersion() == object.GetResourceVersion() &&
		reflect.TypeOf(held) == reflect.TypeOf(object)
}

// trimmedWatch stands in for watch.Filter, whose goroutine never ends if it is stopped with an event in hand.
type trimmedWatch struct {
	source watch.Interface
	events chan watch.Event
	cancel context.CancelFunc
}

func (w *trimmedWatch) ResultChan() <-chan watch.Event { return w.events }

func (w *trimmedWatch) Stop() {
	w.cancel()
	w.source.Stop()
}
