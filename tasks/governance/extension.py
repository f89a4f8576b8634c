"""Governance as an extension that every Monitor has. The stages know it by these hooks alone."""

from switchgate.schemas.extension import Extension
from switchgate.tasks.governance.regression.term import RegressionTerm

extension = Extension(terms=[RegressionTerm()])
