/* Galaxy-model body in C++ under a .h name: a base class, a private member and methods. */
#ifndef CORPUS_GALAXY_BODY_H
#define CORPUS_GALAXY_BODY_H

struct point_mass {
    float mass;
    float place[3];
};
class galaxy_body : public point_mass {
  public:
    float motion[3];
    long long serial() const { return serial_; }

  private:
    long long serial_;
};
using record_t = galaxy_body;

#endif
