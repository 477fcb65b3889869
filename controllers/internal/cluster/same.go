package cluster

import "reflect"

// SameButForVersion tells a heartbeat, or a change to a field that was trimmed, from a change that could matter.
func SameButForVersion(before, after Object) bool {
	shallow := reflect.New(reflect.TypeOf(after).Elem())
	shallow.Elem().Set(reflect.ValueOf(after).Elem())
	restamped := shallow.Interface().(Object)
	restamped.SetResourceVersion(before.GetResourceVersion())
	return reflect.DeepEqual(before, restamped)
}
