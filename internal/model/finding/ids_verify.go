package finding

// VerifyDifference is what TWINCC_VERIFY reports.
var VerifyDifference = declare("verify-difference", Error,
	"The result differs from the plain compiler's, or from twincc's without its cache, by more than a repair. That is a bug in twincc; please report it.")
