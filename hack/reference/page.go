package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/sluice-operator/sluice/hack/render"
)

type schema = apiextensionsv1.JSONSchemaProps

const preface = `# Field reference

Every field of ` + "`sluice.dev/v1alpha1`" + `, as ` + "`kubectl explain`" + ` shows it. ` + "`make generate`" + ` writes this page from the
comments in ` + "`api/v1alpha1`" + `.

`

// page describes each shape of object once, and links to it from wherever else it is used.
type page struct {
	strings.Builder
	headings map[string]string // By the object's fields, as JSON.
	queue    []section
}

type section struct {
	heading string
	object  schema
}

func reference(root string) (string, error) {
	objects, err := render.Objects(root + "/config/crd")
	if err != nil {
		return "", err
	}
	crds, err := render.CRDs(objects)
	if err != nil {
		return "", err
	}
	// People write the cluster-scoped kinds, so those come first.
	slices.SortStableFunc(crds, func(a, b *apiextensionsv1.CustomResourceDefinition) int {
		return strings.Compare(string(a.Spec.Scope), string(b.Spec.Scope))
	})
	p := &page{headings: map[string]string{}}
	p.WriteString(preface)
	for _, crd := range crds {
		fmt.Fprintf(p, "- %s\n", link(crd.Spec.Names.Kind, crd.Spec.Names.Kind))
	}
	for _, crd := range crds {
		p.kind(crd)
	}
	return p.String(), nil
}

func (p *page) kind(crd *apiextensionsv1.CustomResourceDefinition) {
	names, root := crd.Spec.Names, crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	fmt.Fprintf(p, "\n## %s\n\n%s\n\nScope: %s.", names.Kind, render.Prose(root.Description), crd.Spec.Scope)
	for _, short := range names.ShortNames {
		fmt.Fprintf(p, " Short name: `%s`.", short)
	}
	p.WriteString("\n")
	for _, part := range []string{"spec", "status"} {
		if object, ok := root.Properties[part]; ok {
			p.queue = []section{{names.Kind + " " + part, object}}
		}
		for len(p.queue) > 0 {
			next := p.queue[0]
			p.queue = p.queue[1:]
			p.section(next)
		}
	}
}

func (p *page) section(s section) {
	fmt.Fprintf(p, "\n### %s\n\n| Field | Type | Description |\n|---|---|---|\n", s.heading)
	for _, name := range slices.Sorted(maps.Keys(s.object.Properties)) {
		field := s.object.Properties[name]
		facts := append([]string{p.typeOf(s.heading+"."+name, field)}, bounds(field)...)
		if slices.Contains(s.object.Required, name) {
			facts = append(facts, "required")
		}
		description := strings.NewReplacer("|", `\|`, "<", `\<`).Replace(render.Prose(field.Description))
		fmt.Fprintf(p, "| `%s` | %s | %s |\n", name, strings.Join(facts, ", "), description)
	}
}

// typeOf names a field's type, and queues a section for an object that the page has not described yet.
func (p *page) typeOf(heading string, field schema) string {
	switch {
	case len(field.Enum) > 0:
		values := make([]string, len(field.Enum))
		for i, value := range field.Enum {
			values[i] = "`" + strings.Trim(string(value.Raw), `"`) + "`"
		}
		return strings.Join(values, ` \| `)
	case field.XIntOrString:
		return "integer or string"
	case field.Items != nil:
		return "list of " + p.typeOf(heading, *field.Items.Schema)
	case field.AdditionalProperties != nil:
		return "map of " + p.typeOf(heading, *field.AdditionalProperties.Schema)
	case len(field.Properties) > 0:
		shape, _ := json.Marshal(field.Properties) // They were read from JSON.
		if p.headings[string(shape)] == "" {
			p.headings[string(shape)] = heading
			p.queue = append(p.queue, section{heading, field})
		}
		return link("object", p.headings[string(shape)])
	case field.Format == "date-time":
		return "time"
	case field.Type == "":
		return "number or string"
	}
	return field.Type
}

func bounds(field schema) []string {
	var facts []string
	if field.Minimum != nil && field.Maximum != nil {
		facts = append(facts, fmt.Sprintf("%.0f to %.0f", *field.Minimum, *field.Maximum))
	}
	for _, most := range []*int64{field.MaxItems, field.MaxProperties} {
		if most != nil {
			facts = append(facts, fmt.Sprintf("%d at most", *most))
		}
	}
	return facts
}

func link(text, heading string) string {
	return fmt.Sprintf("[%s](#%s)", text, strings.NewReplacer(" ", "-", ".", "").Replace(strings.ToLower(heading)))
}
