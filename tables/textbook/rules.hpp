// Virtual functions that come from two bases.
class Drawable { public: virtual void draw() {} };
class Clickable { public: virtual void click() {} };
class Button : public Drawable, public Clickable {};
