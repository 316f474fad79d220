package entity

// Source is what only the compiler knows about an entity.
type Source struct {
	Position Position
}
