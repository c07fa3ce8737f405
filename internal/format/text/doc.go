// Package text reads files of lines.
//
// The planner cuts files at arbitrary offsets, and the maps need no word from it or from each other:
//
//  1. Each map reads the start of its file. That says how its lines belong together (layout.go), and so every map of
//     the file finds the same.
//  2. A file that cannot be cut belongs to its first piece. Otherwise the map moves both borders of its piece
//     to the start of a record (border.go, cut.go), by a rule under which its neighbours find the same places.
package text
