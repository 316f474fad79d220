package cc1

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/compiler/clang/plan"
)

// The lists below hold the flags whose whole effect is known: a job with no others reads only its sources and the
// files that its words name, and writes only its outputs and its messages. They cover clang 18 to 23 and icpx.
//
// A name that ends in "=" has a joined value, and one that ends in ":" takes the next word.
// -fno-x is listed as -fx, and -mno-x and -gno-x likewise.

// plainFlags mean the same whether headers are precompiled or read.
const plainFlags = ` -cc1 -o: -x: -S -emit-obj -emit-llvm -emit-llvm-bc -emit-llvm-uselists -no-emit-llvm-uselists -disable-llvm-passes` +
	` -triple: -aux-triple: -target-cpu: -tune-cpu: -target-feature: -target-abi: -aux-target-cpu: -aux-target-feature:` +
	` -target-sdk-version= -target-linker-version: -main-file-name: -resource-dir: -dumpdir: -object-file-name= -cuid= -std= -stdlib=` +
	` -disable-free -no-disable-free -clear-ast-before-backend -no-clear-ast-before-backend -disable-llvm-verifier -discard-value-names` +
	` -source-date-epoch: -pthread -nogpulib --no-offloadlib --offloadlib --offload-new-driver --no-offload-new-driver --offload-targets=` +
	` -static-define -undef --dependent-lib= -Qn -Qy -fident -frandom-seed=` +
	// Headers and dependencies.
	` -D: -U: -I: -include: -imacros: -isystem: -iquote: -idirafter: -isysroot: -internal-isystem: -internal-externc-isystem:` +
	` -c-isystem: -cxx-isystem: -nostdinc++ -nostdsysteminc -nobuiltininc -dependency-file: -MT: -MP -MV -sys-header-deps` +
	` -fdepfile-entry= -fmacro-prefix-map= -fdebug-prefix-map= -fcoverage-prefix-map= -ffile-reproducible` +
	` -fdebug-compilation-dir= -fcoverage-compilation-dir=` +
	// Messages.
	` -w -pedantic -pedantic-errors -ferror-limit: -fcolor-diagnostics -fansi-escape-codes -fmessage-length= -fcaret-diagnostics` +
	` -fcaret-diagnostics-max-lines= -fshow-column -fshow-source-location -fshow-overloads= -fspell-checking -felide-type` +
	` -fdiagnostics-show-option -fdiagnostics-fixit-info -fdiagnostics-show-template-tree -fdiagnostics-show-line-numbers -ftabstop:` +
	` -ftemplate-backtrace-limit= -fmacro-backtrace-limit= -fconstexpr-backtrace-limit= -fsafe-buffer-usage-suggestions` +
	// The language.
	` -fexceptions -fcxx-exceptions -frtti -frtti-data -fdeprecated-macro -fgnuc-version= -fgnu-keywords -fgnu89-inline -fskip-odr-check-in-gmf` +
	` -fsized-deallocation -faligned-allocation -fnew-alignment= -fchar8_t -fcoroutines -fdeclspec -fsigned-char -fshort-enums` +
	` -fwchar-type= -fsigned-wchar -fthreadsafe-statics -felide-constructors -faccess-control -foperator-names -fbuiltin -ffreestanding` +
	` -ftemplate-depth= -fconstexpr-depth= -fconstexpr-steps= -fbracket-depth: -fbracket-depth= -fclang-abi-compat= -fcheck-new` +
	` -fdollars-in-identifiers -frelaxed-template-template-args -fexperimental-library -flax-vector-conversions= -fpack-struct=` +
	` -fmax-type-align= -fnative-half-type -fnative-half-arguments-and-returns -fassume-sane-operator-new -fstrict-flex-arrays=` +
	` -fwrapv -fwrapv-pointer -ftrapv -fstrict-enums -fstrict-return -fstrict-vtable-pointers -fenable-matrix -fdefine-target-os-macros` +
	` -fimplicit-modules -fcxx-modules -fconst-strings -fassumptions -fraw-string-literals` +
	` -fopenmp -fopenmp-simd -fopenmp-version= -fopenmp-extensions` +
	// Floating point.
	` -ffp-contract= -ffast-math -ffinite-math-only -fmath-errno -frounding-math -fsigned-zeros -fapprox-func -freciprocal-math` +
	` -funsafe-math-optimizations -mreassociate -menable-no-infs -menable-no-nans -complex-range= -fcomplex-arithmetic=` +
	` -fcx-limited-range -fcx-fortran-rules -fdenormal-fp-math= -fdenormal-fp-math-f32= -ffp-exception-behavior= -ffp-eval-method=` +
	` -ffloat16-excess-precision= -fbfloat16-excess-precision= -fprotect-parens -fveclib= -mfpmath: -mfloat-abi: -mrecip= -mrecip` +
	` -mlong-double-64 -mlong-double-80 -mlong-double-128 -mabi=` +
	// Code generation.
	` -mrelocation-model: -pic-level: -pic-is-pie -mframe-pointer= -mconstructor-aliases -funwind-tables= -faddrsig -fautolink -fplt` +
	` -fhalf-no-semantic-interposition -fsemantic-interposition -fdirect-access-external-data -fvisibility= -ftype-visibility=` +
	` -fvisibility-inlines-hidden -fapply-global-visibility-to-externs -ffunction-sections -fdata-sections -funique-section-names` +
	` -fcommon -fmerge-all-constants -fjump-tables -fuse-cxa-atexit -fuse-init-array -fzero-initialized-in-bss -ftls-model=` +
	` -femulated-tls -mcmodel= -mlarge-data-threshold= -vectorize-loops -vectorize-slp -funroll-loops -floop-interchange` +
	` -finline -finline-functions -finline-hint-functions -foptimize-sibling-calls -ffinite-loops -fdelete-null-pointer-checks` +
	` -relaxed-aliasing -pointer-tbaa -no-pointer-tbaa -no-struct-path-tbaa -new-struct-path-tbaa -mprefer-vector-width=` +
	` -function-alignment: -falign-loops= -stack-protector: -stack-protector-buffer-size: -fstack-clash-protection -fcf-protection=` +
	` -fcf-protection -ftrivial-auto-var-init= -fzero-call-used-regs= -mstackrealign -mstack-alignment= -disable-red-zone -mrelax-all` +
	` -mnoexecstack -mrelax-relocations= -msign-return-address= -msign-return-address-key= -mbranch-target-enforce -mfmv` +
	` -moutline-atomics -mtls-size= -fverbose-asm -fdwarf2-cfi-asm -fdwarf-directory-asm -fintegrated-as -no-integrated-as` +
	` -fconvergent-functions -disable-O0-optnone -fbinutils-version= -fextend-variable-liveness= -flifetime-dse -pg -mfentry` +
	` -finstrument-functions -finstrument-functions-after-inlining -fpatchable-function-entry= -flto= -flto -flto-unit -flto-jobs=` +
	` -fsplit-lto-unit -funified-lto -ffat-lto-objects -fembed-bitcode= -funique-internal-linkage-names -fwhole-program-vtables` +
	// Debug information.
	` -debug-info-kind= -dwarf-version= -debugger-tuning= -gkey-instructions -ggnu-pubnames -gpubnames -gcolumn-info -gdwarf32 -gdwarf64` +
	` -gstrict-dwarf -gsimple-template-names= -gomit-unreferenced-methods -gtemplate-alias -ginline-line-tables -gcall-site-info` +
	` -debug-forward-template-params -fdebug-info-for-profiling -fsplit-dwarf-inlining -split-dwarf-file: -split-dwarf-output:` +
	` --compress-debug-sections= -compress-debug-sections= -dwarf-debug-flags: -record-command-line: -fforce-dwarf-frame` +
	` -feliminate-unused-debug-types -stack-usage-file: -fstack-size-section` +
	// GPUs.
	` -fcuda-is-device -mxnack -msramecc -mlink-builtin-bitcode: -mlink-builtin-bitcode-postopt` +
	` -mlink-bitcode-file: -fcuda-allow-variadic-functions -fcuda-host-device-constexpr -fcuda-short-ptr -fcuda-prec-sqrt -fgpu-rdc` +
	` -fgpu-approx-transcendentals -fgpu-allow-device-init -fgpu-default-stream= --gpu-max-threads-per-block= -fhip-new-launch-api` +
	` -fhip-kernel-arg-name -fhip-fp32-correctly-rounded-divide-sqrt -foffload-uniform-block -mcode-object-version= -mprintf-kind=` +
	` -munsafe-fp-atomics -mamdgpu-ieee -fatomic-fine-grained-memory -fatomic-remote-memory -fatomic-ignore-denormal-mode` +
	// Sanitizers.
	` -fsanitize= -fsanitize-recover= -fsanitize-trap= -fsanitize-merge= -fsanitize-ignorelist= -fsanitize-system-ignorelist=` +
	` -fsanitize-address-use-after-scope -fsanitize-address-globals-dead-stripping -fsanitize-address-use-odr-indicator` +
	` -fsanitize-address-use-after-return= -fsanitize-memory-param-retval -fsanitize-memory-track-origins= `

// wholeSourceFlags allow caching but no precompiled header: they give other code or messages after one, or have not been tested with one.
const wholeSourceFlags = ` -include-pch: -fpch-instantiate-templates -fpch-timestamp -femit-all-decls -debug-info-macro -gembed-source` +
	` -Wunused-macros -Weverything -Werror=unused-macros -ftrigraphs -fdigraphs -fms-extensions -fdelayed-template-parsing` +
	` -fkeep-static-consts -fkeep-persistent-storage-variables -fforce-emit-vtables -fgpu-defer-diag -fgpu-exclude-wrong-side-overloads` +
	` -foffload-implicit-host-device-templates --hipstdpar --hipstdpar-interpose-alloc -fdiagnostics-absolute-paths` +
	` -fdiagnostics-format: -fdiagnostics-show-note-include-stack -fdiagnostics-parseable-fixits -fdiagnostics-show-category:` +
	` -fdiagnostics-print-source-range-info --system-header-prefix= --no-system-header-prefix= -Rpass= -Rpass-missed= -Rpass-analysis=` +
	` -opt-record-file: -opt-record-format: -opt-record-passes: -fcoverage-mapping -fcoverage-mcdc -coverage-notes-file=` +
	` -coverage-data-file= -fprofile-instrument= -fprofile-instrument-path= -fprofile-instrument-use= -fprofile-instrument-use-path=` +
	` -fprofile-sample-use= -fprofile-update= -fprofile-list= -fpseudo-probe-for-profiling` +
	// OpenMP's offloading.
	` -fopenmp-targets= -fopenmp-is-target-device -fopenmp-force-usm` +
	` -fopenmp-host-ir-file-path: -fopenmp-offload-mandatory -fopenmp-cuda-mode -fopenmp-target-debug -fopenmp-target-debug=` +
	` -fopenmp-assume-no-thread-state -fopenmp-assume-no-nested-parallelism -fopenmp-assume-teams-oversubscription` +
	` -fopenmp-assume-threads-oversubscription -fnoopenmp-use-tls -gpulibc` +
	// SYCL, and Intel's compiler.
	` -fsycl-is-device -fsycl-is-host -sycl-std= -fsycl-int-header= -fsycl-int-footer= -fsycl-unique-prefix= -fsycl-range-rounding=` +
	` -fsycl-enable-int-header-diags -fsycl-force-inline-kernel-lambda -fsycl-unnamed-lambda -fsycl-instrument-device-code` +
	` -fsycl-id-queries-fit-in-int -fsycl-early-optimizations -fsycl-allow-func-ptr -fsycl-default-sub-group-size: -fenable-sycl-dae` +
	` -include-internal-header: -include-internal-footer: -dependency-filter: -fdeclare-spirv-builtins -foffload-fp32-prec-div` +
	` -foffload-fp32-prec-sqrt -foffload-use-alloca-addrspace-for-srets -ffine-grained-bitfield-accesses -faltmathlib=` +
	` -fintel-advanced-optim -fintel-compatibility -fintel-compatibility-disable= -fintel-libimf-allowed -fintel-libirc-allowed` +
	` -floopopt-pipeline= -fopenmp-late-outline -fopenmp-threadprivate-legacy `

// toolFlags are those of the assemblers, linkers and packers in a plan. Their separate values are taken for files.
const toolFlags = ` -o -o= -c -g -v -- -O0 -O1 -O2 -O3 -O4 -w` +
	// ptxas and fatbinary.
	` -m64 -m32 --gpu-name --output-file -lineinfo --generate-line-info --dont-merge-basicblocks --return-at-end --verbose` +
	` --maxrregcount --maxrregcount= -maxrregcount -maxrregcount= --warn-on-spills -warn-spills --warn-on-local-memory-usage` +
	` -warn-lmem-usage --warn-on-double-precision-use -warn-double-usage --warning-as-error -Werror --disable-warnings -dlcm -dlcm=` +
	` -dscm= --def-load-cache= --fmad= -fmad= --opt-level --opt-level= --allow-expensive-optimizations= --register-usage-level=` +
	` --suppress-stack-size-warning -suppress-stack-size-warning -64 -32 --cuda --create --create= --image= --image3= -compress-all` +
	` --compress-all --compress= -compress= -compress-mode= --compress-mode=` +
	// LLVM's.
	` -flavor -m --no-undefined -shared --whole-archive --no-whole-archive --lto-CGO0 --lto-CGO1 --lto-CGO2 --lto-CGO3 --lto-partitions=` +
	` -type= -targets= -input= -output= -bundle-align= -compress --compress -compression-level= --compression-level= --target=` +
	` --device-compiler= --emit-fatbin-only --host-triple= --linker-path= --should-extract= --suppress-warnings -only-needed` +
	// GNU's.
	` --64 --debug-prefix-map -gdwarf-4 -gdwarf-5 --noexecstack --extract-dwo --strip-dwo` +
	// Intel's.
	` -batch -host= -kind= -target= -drop_titles -extract= -replace= --device= --in-file-list= --in-replace= --out-dir= --out-ext=` +
	` --out-file-list= --out-replace= -spirv-allow-unknown-intrinsics= -spirv-debug-info-version= -spirv-ext= -spirv-max-version=` +
	` -device-globals -emit-exported-symbols -emit-imported-symbols -emit-only-kernels-as-entry-points -emit-param-info -lower-esimd` +
	` -properties -spec-const= -split-esimd -split= -symbols `

// UnknownFlags returns the flags of a job, with their values, that are not known to be safe to cache.
func UnknownFlags(job plan.Job) []string {
	if job.IsCompile() {
		return outside(job, plain|wholeSource)
	}
	var unknown []string
	for _, word := range job[1:] {
		option, isLLVM := strings.CutPrefix(word, "-plugin-opt=")
		switch {
		case isLLVM && (isTuning(option) || strings.HasPrefix(option, "mcpu=") || strings.HasPrefix(option, "-mattr=")):
		case word != "" && (word[0] == '@' || word[0] == '-' && !isListed(tool, nameOf(word))):
			unknown = append(unknown, word)
		}
	}
	return unknown
}

// WholeSourceFlag returns the first word of a compile that is not known to mean the same after a precompiled header, or "".
func WholeSourceFlag(job plan.Job) string {
	isWarning := func(word string) bool { return strings.HasPrefix(word, "-W") && isListed(wholeSource, word) }
	if at := slices.IndexFunc(job, isWarning); at >= 0 {
		return job[at]
	}
	return append(outside(job, plain), "")[0]
}

// outside returns the flags of a compile that are in none of the lists, each with the words that must be its values.
func outside(job plan.Job, lists list) []string {
	var flags []string
	job = job.Without(EmbedFlags(job)...)
	for at := 1; at < len(job)-1; at++ {
		switch word := job[at]; {
		case word == "-mllvm":
			at++
			if !isTuning(job[at]) {
				flags = append(flags, word+" "+job[at])
			}
		case isListed(lists, word+":"):
			at++
		case !isListed(lists, nameOf(word)) && !hasJoinedValue(word):
			for ; at+2 < len(job) && !strings.HasPrefix(job[at+1], "-"); at++ {
				word += " " + job[at+1]
			}
			flags = append(flags, word)
		}
	}
	return flags
}

// listsByName is built on first use, since a hit is quick enough to notice a search of the lists for each flag.
var listsByName = sync.OnceValue(func() map[string]list {
	lists := make(map[string]list, len(plainFlags+wholeSourceFlags+toolFlags)/meanNameLength)
	for l, names := range map[list]string{plain: plainFlags, wholeSource: wholeSourceFlags, tool: toolFlags} {
		for name := range strings.FieldsSeq(names) {
			lists[name] |= l
		}
	}
	return lists
})

const meanNameLength = 16

// list is a set of the lists above.
type list uint8

const (
	plain list = 1 << iota
	wholeSource
	tool
)

func isListed(lists list, name string) bool { return listsByName()[name]&lists != 0 }

// nameOf returns a flag as the lists have it.
func nameOf(word string) string {
	if name, _, hasValue := strings.Cut(word, "="); hasValue {
		word = name + "="
	}
	if len(word) > 2 && strings.ContainsAny(word[1:2], "fmg") {
		word = word[:2] + strings.TrimPrefix(word[2:], "no-")
	}
	return word
}

func hasJoinedValue(word string) bool {
	flags := []string{"-W", "-O", "-D", "-U", "-I", "-fno-builtin-"}
	return slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(word, flag) })
}

// isTuning accepts an option of LLVM's that steers code generation by a switch or a number, and so names no file.
func isTuning(option string) bool {
	name, value, _ := strings.Cut(strings.TrimLeft(option, "-"), "=")
	if _, err := strconv.Atoi(value); err != nil && !slices.Contains([]string{"", "true", "false", "None", "DPP", "Iterative"}, value) {
		return false
	}
	topic, _, _ := strings.Cut(name, "-")
	topics := strings.Fields("amdgpu amdhsa nvptx x86 aarch64 inline inlinehint unroll pragma enable disable force loopopt paropt" +
		" sycl intel greedy lsr slp vectorize generate emit instcombine O0 O1 O2 O3")
	return slices.Contains(topics, topic) && !strings.Contains(name, "dump") && !strings.Contains(name, "print")
}
