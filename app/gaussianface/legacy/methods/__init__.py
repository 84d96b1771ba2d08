"""Methods and their parts as bundles of formats 1 to 3 hold them. Nothing fits these any more."""
