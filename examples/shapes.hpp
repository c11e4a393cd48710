// Two bases with virtual functions, and a diamond.
namespace app {
struct Shape {
    virtual ~Shape();
    virtual void draw() const = 0;
    short sides;
};

struct Clickable {
    virtual void click(int x, int y);
    bool enabled;
};

struct Tile : Shape, Clickable {
    void draw() const override;
    void click(int x, int y) override;
    char layer;
    long id;
};

struct Node { virtual void visit(); int uid; };
struct Source : virtual Node { char mode; };
struct Sink : virtual Node { void visit() override; int level; };
struct Filter : Source, Sink { double gain; };
}
