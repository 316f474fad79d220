package openmp

import (
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/format/llvmir"
	"github.com/twincc/twincc/internal/model/entity"
)

const hostIR = `%struct.S = type <{ i8, [3 x { double, i8 }] }>
@s = global %struct.S zeroinitializer
@v = global { i8, <3 x float>, x86_fp80 } zeroinitializer
@0 = private constant [37 x i8] c";k.c;__omp_offloading_ffffffff_2_f_l1;"
@1 = private constant %struct.ident_t { i32 0, i32 2, i32 0, i32 36, ptr @0 }, align 8
@name = internal constant [33 x i8] c"__omp_offloading_ffffffff_2_f_l1\00"
@.offloading.entry.a = weak constant %entry { i64 0, i16 1, i16 1, i32 0, ptr @s, ptr @name, i64 0, i64 0, ptr null }
@old = internal constant [2 x i8] c"s\00"
@.omp_offloading.entry.s = weak constant %entry { ptr @s, ptr @old, i64 49, i32 0, i32 0 }
!omp_offload.info = !{!0, !1}
!0 = !{i32 0, i32 -1, i32 2, !"f", i32 1, i32 0, i32 0}
!1 = !{i32 1, !"s", i32 0, i32 1}
`

func parse(t *testing.T) (*llvmir.Module, *Table) {
	module, err := llvmir.Parse(hostIR)
	if err != nil {
		t.Fatal(err)
	}
	table, err := ReadTable(module)
	if err != nil {
		t.Fatal(err)
	}
	return module, table
}

func TestBothLayoutsOfEntriesAreRead(t *testing.T) {
	module, table := parse(t)
	side, err := Host(module, table, nil)
	if err != nil {
		t.Fatal(err)
	}
	host := side.Entities
	if len(host) != 2 || host[0].Kind != entity.Kernel || host[1].Name != "s" || host[1].Size != 49 {
		t.Fatalf("got %v", host)
	}
	if s, v := module.Global("s").Size(), module.Global("v").Size(); s != 49 || v != 48 {
		t.Errorf("the sizes are %d and %d", s, v)
	}
}

func TestAnEntryOfAnotherFormIsNotDropped(t *testing.T) {
	module, err := llvmir.Parse(strings.Replace(hostIR, "ptr @s, ptr @old, i64 49", "ptr @s, i64 49, ptr @old", 1))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Host(module, &Table{}, nil); err == nil || !strings.Contains(err.Error(), ".omp_offloading.entry.s") {
		t.Errorf("got %v", err)
	}
}

func TestRewriteKeepsLengthsRight(t *testing.T) {
	module, table := parse(t)
	host, _ := Host(module, table, nil)
	repairs := entity.Repairs{host.Entities[0]: {Name: "__omp_offloading_a_0_f_l1"}}
	lines := strings.Split(string(Rewrite([]byte(hostIR), host, repairs)), "\n")
	for _, want := range []string{
		`@0 = private constant [30 x i8] c";k.c;__omp_offloading_a_0_f_l1;"`,
		`@1 = private constant %struct.ident_t { i32 0, i32 2, i32 0, i32 29, ptr @0 }, align 8`,
		`@name = internal constant [26 x i8] c"__omp_offloading_a_0_f_l1\00"`,
		`!0 = !{i32 0, i32 0, i32 0, !"f", i32 1, i32 0, i32 0}`,
	} {
		if !slices.Contains(lines, want) {
			t.Errorf("no line is %s", want)
		}
	}
}

func TestRenumberings(t *testing.T) {
	for parent, want := range map[string]string{
		"_Z3runIZ4mainE3$_9EvT_":     "_Z3runIZ4mainE4$_10EvT_",
		"_Z3runIZ1fvEUlvE_EvT_":      "_Z3runIZ1fvEUlvE1_EvT_",
		"_Z3runIZ1fvEUlvE3_EvT_":     "_Z3runIZ1fvEUlvE_EvT_",
		"_Z3runIZ4mainE4$_123TagEvv": "_Z3runIZ4mainE3$_23TagEvv",
	} {
		table := &Table{Regions: []Region{{Parent: parent, Line: 4}}}
		if others := table.Renumberings(); !slices.Contains(others, Region{Parent: want, Line: 4}) || len(others) > maxVariants {
			t.Errorf("%s gives %d regions, and not %s", parent, len(others), want)
		}
	}
}

func FuzzHost(f *testing.F) {
	f.Add(hostIR)
	f.Fuzz(func(_ *testing.T, ir string) {
		module, err := llvmir.Parse(ir)
		if err != nil {
			return
		}
		if table, err := ReadTable(module); err == nil {
			host, err := Host(module, table, nil)
			if err != nil {
				return
			}
			Device(module, "gpu", table, host, nil)
			respell, repairs := (&Namer{Host: module, Unit: "1"}).Respelling(table), entity.Repairs{}
			for _, e := range host.Entities {
				repairs.Rename(e, respell(e.Name))
			}
			Rewrite([]byte(ir), host, repairs)
			table.With(table.Renumberings()).Bitcode()
		}
	})
}
