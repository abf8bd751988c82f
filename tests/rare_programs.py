"""Programs made of the constructs that first courses seldom use."""

RARE_C = r"""#include "mine.h"
#define N 10 // ten
#define F(x) x*x
#pragma once
#ifdef A
int q;
#elif B > 1
int q = 1;
#else
int r;
#endif
typedef struct p {int x, *y; char n[3]; unsigned b : 1; union {int u;};} P;
struct s {int a;}; enum e {A, B = 2};
int f(int, char *[]); int (*h)(int); int old(a) int a; { return a; }
static const unsigned long *g(void) {
    a: goto a;
    int m[2][3] = {{1}, {.x = 2}}; struct s one = {0};
    if (x = 1); else ;
    p->x = s.y - -1; x = sizeof(int) + sizeof x; x <<= ~(long) *p /* c */ + 'é'; --x; (*h)(1);
    switch (x) { case 1: case 2: f(); break; default: g(); }
    puts("a" "b"); do x++; while (!x); for (;;) continue;
    return (P){1}, x ? NULL : &m[0];
}
void v(int n, ...) {}
"""
RARE_JAVA = r'''package a; import static java.lang.Math.*;
enum E {A, B(1); int k;} record R(int a) {} interface I {int K = 1; void f();}
class A<T> extends B implements C {
    static { x = 1; }
    A(int... a) { super(1); }
    @Override <U> int f(final String[] s)[] throws E {
        if (x); else ;
        l: for (int i = 0, j = 1; ; i++, j--) break l;
        for (var x : y) do { x >>>= 1; } while (x != 'é');
        try (var r = g(); q) { } catch (A | B e) { e.printStackTrace(); } finally { x = 0; }
        int[] a = new int[] {1}, b[] = new int[2][];
        f(x -> x + 1, (c, d) -> { return c; }, (int c) -> 1, () -> 2, A::b, A.class);
        if (o instanceof S t && !(o instanceof R(int z))) throw new E() { int z; };
        switch (x) { case 1, 2: f(); default: g(); }
        y = switch (x) { case 1 -> 2; default -> { yield 3; } };
        assert x : 1; synchronized (x) { this.<T>g(super.h(), A.super.h(), A.this.k); }
        List<List<T>> all = new ArrayList<>(); java.util.Arrays.sort(a);
        String text = """
            two "lines" // here
            """;
        return (int) -1.5e3f;
    }
}
'''
