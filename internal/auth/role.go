// Package auth knows who holds a token, and what each role may do.
package auth

import (
	"fmt"
	"slices"
	"strings"
)

// Permission is a set of things that a caller may do.
type Permission uint8

// The permissions. The empty set, Public, needs no token.
const (
	Send       Permission = 1 << iota // send events and notifications, and mark in-app messages as read
	Work                              // perform actions for the engine
	Read                              // see definitions, runs, entities, the blocklist, dead letters and status
	ReadInbox                         // see in-app messages
	Operate                           // act on runs, dead letters and the blocklist, and import entities
	Edit                              // save and delete definitions, and test channels
	Administer                        // manage tokens, read the audit log, delete entities, and let definitions reach new hosts and secrets

	Public Permission = 0
)

// Role names a set of permissions.
type Role string

// The roles.
const (
	Sender   Role = "sender"
	Worker   Role = "worker"
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Editor   Role = "editor"
	Admin    Role = "admin"
)

var roles = []struct {
	role Role
	may  Permission
}{
	{Sender, Send | ReadInbox},
	{Worker, Work},
	{Viewer, Read | ReadInbox},
	{Operator, Read | ReadInbox | Send | Operate},
	{Editor, Read | ReadInbox | Send | Operate | Edit},
	{Admin, Read | ReadInbox | Send | Operate | Edit | Work | Administer},
}

// May reports whether the role has all of p.
func (r Role) May(p Permission) bool {
	for _, row := range roles {
		if row.role == r {
			return row.may&p == p
		}
	}
	return p == Public
}

// Includes names every role whose rights r has, itself too. The list is shared and must not be changed.
func (r Role) Includes() []string { return included[r] }

var included = func() map[Role][]string {
	names := map[Role][]string{}
	for _, holder := range roles {
		for _, row := range roles {
			if holder.role.May(row.may) {
				names[holder.role] = append(names[holder.role], string(row.role))
			}
		}
	}
	return names
}()

// Holders names the roles that have p.
func (p Permission) Holders() []string {
	var names []string
	for _, row := range roles {
		if row.role.May(p) {
			names = append(names, string(row.role))
		}
	}
	return names
}

// RoleNames names every role.
func RoleNames() []string { return Public.Holders() }

// ParseRole reads a role's name.
func ParseRole(name string) (Role, error) {
	if lower := strings.ToLower(name); slices.Contains(RoleNames(), lower) {
		return Role(lower), nil
	}
	return "", fmt.Errorf("%q is not a role: use one of %s", name, strings.Join(RoleNames(), ", "))
}
