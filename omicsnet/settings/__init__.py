"""Every setting and its default, as typed dataclasses that import no heavy library."""
