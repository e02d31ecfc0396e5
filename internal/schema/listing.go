package schema

import (
	"fmt"
	"slices"
	"strings"
)

// An Entry describes one field of an object, for people.
type Entry struct {
	Name string
	// Type is the field's [Name], or else its allowed values as a|b.
	Type        string
	Description string
	Required    bool
	// Default is "" if there is none.
	Default string
	// Inner is the object that the field holds, if any. Prefix goes before the
	// names of its fields: "webhook.", or "commands.NAME." in a map, or "rows[]." in a list.
	Inner  *Schema
	Prefix string
}

// List describes the fields of an object, the required ones first.
func List(s *Schema) []Entry {
	var entries []Entry
	for _, name := range slices.Concat(s.Required, Fields(s)) {
		field := s.Properties[name]
		if field == nil || slices.ContainsFunc(entries, func(e Entry) bool { return e.Name == name }) {
			continue
		}
		e := Entry{
			Name: name, Type: Name(field), Description: field.Description,
			Required: slices.Contains(s.Required, name), Default: strings.Trim(string(field.Default), `"`),
		}
		if len(field.Enum) > 0 {
			e.Type = choiceOf(field.Enum)
		} else if field.Items != nil && len(field.Items.Enum) > 0 {
			e.Type = "list of " + choiceOf(field.Items.Enum)
		}
		e.Inner, e.Prefix = inner(field, name)
		entries = append(entries, e)
	}
	return entries
}

func choiceOf(values []any) string {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = fmt.Sprint(v)
	}
	return strings.Join(words, "|")
}

func inner(s *Schema, path string) (*Schema, string) {
	switch {
	case s == nil:
		return nil, ""
	case len(s.Properties) > 0:
		return s, path + "."
	case s.Items != nil:
		return inner(s.Items, path+"[]")
	case s.AdditionalProperties != nil:
		return inner(s.AdditionalProperties, path+".NAME")
	}
	for _, choice := range variants(s) {
		if object, prefix := inner(choice, path); object != nil {
			return object, prefix
		}
	}
	return nil, ""
}
