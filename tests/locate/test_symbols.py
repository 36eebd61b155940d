import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscause.locate.symbols import symbol_parts


@pytest.mark.parametrize(
    ("name", "mangled", "plain"),
    [
        ("h", "_Z1hi", "h(int)"),
        ("shop.Cart.name", "_ZNK4shop4Cart4nameB5cxx11Ev", "shop::Cart::name[abi:cxx11]() const"),
        ("shop.Cart.Cart", "_ZN4shop4CartC1Ei", "shop::Cart::Cart(int)"),
        ("shop.Cart.~Cart", "_ZN4shop4CartD2Ev", "shop::Cart::~Cart()"),
        ("shop.Cart.operator", "_ZNK4shop4CartltERKS0_", "shop::Cart::operator<(shop::Cart const&) const"),
        ("Cart.operator", "_ZNK4CartcvbEv", "Cart::operator bool() const"),
        ("shop.hidden", "_ZN4shop12_GLOBAL__N_16hiddenEv", "shop::(anonymous namespace)::hidden()"),
        ("Cart.name", "_ZZNK4Cart4nameEvENKUlvE_clEv", "Cart::name() const::{lambda()#1}::operator()() const"),
        ("Box.each", "_ZN3BoxISt4pairIiiEE4eachIiEEPcT_", "char* Box<std::pair<int, int> >::each<int>(int)"),
        ("Box.put", "_ZN3BoxILN4shop4KindE2ELi16EE3putEv", "Box<(shop::Kind)2, 16>::put()"),
        ("Box.put", "_ZN3BoxIXadL_Z4lessiEEE3putEv", "Box<&(less(int))>::put()"),
        ("std.thread.join", "_ZNSt6thread4joinEv", "std::thread::join()"),
        ("r.main", "_ZN1r4main17h086b0cfd890a8ea9E", "r::main::h086b0cfd890a8ea9"),
    ],
)
def test_a_symbol_has_one_name_however_it_is_printed(name, mangled, plain):
    assert symbol_parts(mangled) == symbol_parts(plain) == name.split(".")


@given(st.text("NZILES_CDB0129a<>(): ", max_size=30))
def test_a_damaged_symbol_gives_no_name_that_it_does_not_hold(text):
    assert all(part.lstrip("~") in text or part in ("std", "operator") for part in symbol_parts(f"_Z{text}"))
