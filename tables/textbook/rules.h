// Cases that put rules of thumb to the test.
struct nested { double value; int weight; };
struct char_nested { char tag; struct nested inner; };
struct scalars { char a; int i; char b; long long ll; char c; double d; char e; long double ld; };
#pragma pack(push, 4)
struct scalars_4 { char a; int i; char b; long long ll; char c; double d; char e; long double ld; };
#pragma pack(1)
struct char_nested_1 { char tag; struct nested inner; };
struct declares_nested_1 { char tag; struct { double value; int weight; } inner; };
#pragma pack(pop)
