"""Names a component by all that decides its results."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING
from uuid import uuid4

from subbench.core.console import announce
from subbench.core.errors import cause_of
from subbench.core.hashing import digest
from subbench.core.options import option_values
from subbench.registry.identity.source_hash import follow_imports, hash_package, library_versions
from subbench.registry.module_files import is_library, package_of
from subbench.registry.plugin_errors import PLUGINS, defining_packages, describe_component

if TYPE_CHECKING:
    from subbench.registry.identity.state_hash import Obstacle


@dataclass(frozen=True)
class _HashedComponent:
    """A component's hash. It holds the component and its `obstacles`, so no other object can take their addresses."""

    component: object
    digest: str
    user_packages: set[str]
    obstacles: list["Obstacle"]


@dataclass
class _Command:
    """What has been hashed in one command. Its `token` goes into the key of whatever can't be hashed."""

    token: str = field(default_factory=lambda: uuid4().hex)
    components: dict[int, _HashedComponent] = field(default_factory=dict)
    announced: set[str] = field(default_factory=set)


_command = _Command()


def component_identity(kind: str, component: object, fingerprint: object) -> str:
    """Return a hash of all that decides the component's results.

    A built-in component is known by its fingerprint and options, and any other also by all its source and state.
    An object is hashed once in a command, so it keeps its key even if using it changes it.
    """
    if _is_all_subbench_code(component):
        return digest(fingerprint, option_values(component), [])  # Published keys were made with this empty list.
    hashed = _hash_once(component)
    if not hashed.obstacles:
        return digest(fingerprint, hashed.digest)
    notice = (
        f"{describe_component(kind, component)} depends on {hashed.obstacles[0].description}, which can't be hashed, "
        "so no later run will reuse its results. To have them reused, open or create such things only inside its "
        "methods, and import modules with plain import statements."
    )
    if notice not in _command.announced:
        _command.announced.add(notice)
        announce(notice)
    return digest(fingerprint, hashed.digest, _command.token)


def find_user_packages(component: object) -> set[str]:
    """Return the top-level modules, other than libraries, whose code the component can reach."""
    return set() if _is_all_subbench_code(component) else _hash_once(component).user_packages


def forget_identities() -> None:
    """Start a new command, since any object may have changed after the last."""
    global _command
    _command = _Command()


def _is_all_subbench_code(component: object) -> bool:
    """Say whether its class is subbench's, and so is every function that it holds."""
    if package_of(type(component).__module__) != "subbench":
        return False
    return all(_is_subbench_function(value) for value in vars(component).values() if callable(value))


def _is_subbench_function(value: object) -> bool:
    return isinstance(value, FunctionType) and package_of(value.__globals__.get("__name__", "")) == "subbench"


def _hash_once(component: object) -> _HashedComponent:
    if id(component) not in _command.components:
        module_count = len(sys.modules)
        hashed = _hash_component(component)
        if len(sys.modules) != module_count:  # Hashing imported a helper, which may have changed what came before it.
            hashed = _hash_component(component)
        _command.components[id(component)] = hashed
    return _command.components[id(component)]


def _hash_component(component: object) -> _HashedComponent:
    from subbench.registry.identity.state_hash import Obstacle, StateHasher

    is_user_package = _make_user_package_test(component)
    hasher = StateHasher(is_user_package)
    try:
        state = hasher.hash(component)
    except Exception as error:
        obstacle = Obstacle(f"an object that fails to pickle ({cause_of(error)})", component)
        return _HashedComponent(component, str(id(component)), hasher.user_packages, [obstacle])
    # An installed package that gives it a base class or a function may be reinstalled under the same version.
    packages = set(filter(_is_third_party, defining_packages(component)))
    packages |= follow_imports(hasher.user_packages, is_user_package)
    sources = sorted(map(hash_package, packages))
    versions = {name: library_versions(name) for name in hasher.libraries if _is_third_party(name)}
    return _HashedComponent(component, digest(state, sources, versions), hasher.user_packages, hasher.obstacles)


def _make_user_package_test(component: object) -> Callable[[str], bool]:
    """Return a function that tells the user's packages from libraries. A plugin, or the component's, is no library."""
    component_package = package_of(type(component).__module__)

    @cache
    def is_user_package(package: str) -> bool:
        if package in PLUGINS or (package == component_package and _is_third_party(package)):
            return True
        return not is_library(package)

    return is_user_package


def _is_third_party(package: str) -> bool:
    return package != "subbench" and package not in sys.stdlib_module_names
