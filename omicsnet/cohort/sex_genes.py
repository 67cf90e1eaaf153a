"""The features that are known by their names to lie on X or Y."""

import re

# The Y genes that most tissues express, with their Ensembl and Entrez identifiers.
_Y_GENES = {
    "RPS4Y1": ("ENSG00000129824", "6192"),
    "DDX3Y": ("ENSG00000067048", "8653"),
    "KDM5D": ("ENSG00000012817", "8284"),
    "UTY": ("ENSG00000183878", "7404"),
    "USP9Y": ("ENSG00000114374", "8287"),
    "EIF1AY": ("ENSG00000198692", "9086"),
    "ZFY": ("ENSG00000067646", "7544"),
}
Y_MARKERS = {name for symbol, others in _Y_GENES.items() for name in (symbol, *others)}
# The rest of Y; the genes that silence one X in women, or escape that; and bands of either.
_NAMED = re.compile(
    r"SRY|NLGN4Y|TMSB4Y|TXLNGY|PRKY|TBL1Y|AMELY|PCDH11Y|TGIF2LY|RPS4Y2|JARID1D|CYorf\w+|PRY2?"
    r"|(TTTY|TSPY|RBMY|DAZ|CDY|HSFY|BPY)\d+([A-J]\d?)?|VCY(1B)?"
    r"|XIST|ENSG00000229807|TSIX|JPX|KDM6A|KDM5C|DDX3X|EIF1AX|EIF2S3|RPS4X|USP9X|ZFX|ZRSR2|PRKX"
    r"|PUDP|HDHD1A?|PNPLA4|STS|TXLNG|SYAP1|UBA1|SMC1A|OFD1|TRAPPC2|GEMIN8|CA5B|AP1S2|FUNDC1|ARSD"
    r"|NLGN4X|ANOS1|GYG2|CD99|(chr|Amp |Del )?[XY][pq](\d.*)?|chr[XY]([:_].*)?"
)


def names_sex_feature(name: str) -> bool:
    """Say whether a feature is known by its name to follow sex."""
    return name in Y_MARKERS or bool(_NAMED.fullmatch(name))
