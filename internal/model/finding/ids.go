package finding

// The findings that compare the sides of one source file.
var (
	SignatureMismatch = declare("signature-mismatch", Error,
		"A kernel has other parameter types on a GPU than on the host. Give each type one definition on all sides.")
	SplitInstantiation = declare("split-instantiation", Error,
		"The host launches one instance of a template, and a GPU has another. Make the arguments the same on the host and on every GPU.")
	LayoutMismatch = declare("layout-mismatch", Error,
		"A kernel's argument or a device variable is laid out differently on a GPU. Give its type the same members on all sides.")
	HostOnlyLambda = declare("host-only-lambda", Error,
		"A kernel needs a lambda or local type that the preprocessor removes on a GPU. Define it outside the #if.")
	AmbiguousPairing = declare("ambiguous-pairing", Error,
		"A macro expands to different lambdas or local types on the host and a GPU, and twincc cannot match them. Let all passes see the same ones.")
	SeparateVariable = declare("separate-variable", Warning,
		"The runtime is asked for a variable that is never registered. Declare it with __device__ or __constant__.")
	ManagedIgnored = declare("managed-ignored", Warning,
		"The compiler ignores __managed__ here, so the host and the GPU do not share the variable. Use cudaMallocManaged.")
	Repaired = declare("repaired", Remark,
		"twincc changed a name or a definition, so that all sides agree.")
)

// The findings that compare registrations with GPU code.
var (
	MissingKernel = declare("missing-kernel", Error,
		"The host registers a kernel that the code for a GPU lacks, so its launch fails there. Look for code that depends on __CUDA_ARCH__.")
	MissingVariable = declare("missing-variable", Error,
		"The host registers a device variable that the code for a GPU lacks. Look for a definition or use that only the host sees.")
	SizeMismatch = declare("size-mismatch", Error,
		"A variable's size or a kernel's parameters differ between sides. Look for a type or an array bound that depends on __CUDA_ARCH__.")
	UnregisteredKernel = declare("unregistered-kernel", Error,
		"Host code can launch a kernel that nothing registers. Look for a launch that the device passes do not see.")
	MissingTarget = declare("missing-target", Error,
		"A fat binary has nothing that a required GPU can run. Add the GPU to the build.")
	Unverified = declare("unverified", Warning,
		"Something could not be checked, so it may hold faults. The message says why.")
)

// The findings that a link or a loader causes.
var (
	FoldedStubs = declare("folded-stubs", Error,
		"Two kernels are registered at one host address, so a launch of either runs the same one. Link with --icf=safe.")
	DuplicateUnitID = declare("duplicate-unit-id", Error,
		"Two objects have the id that should keep their static kernels and variables apart. Give each compile its own.")
	NameClash = declare("name-clash", Error,
		"Two objects give different kernels one name, and a program gets only one. Rename one, or build both alike.")
	SharedStub = declare("shared-stub", Error,
		"Two libraries export one kernel stub, and the loader binds both to the same. Hide the stubs, or link with -Bsymbolic.")
	UnlinkedDeviceCode = declare("unlinked-device-code", Error,
		"Relocatable device code had no device link, so its kernels are never registered. Link with the GPU compiler.")
)
