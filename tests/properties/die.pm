// Knuth and Yao's die: fair coin flips pick one of six faces.
dtmc

module die
  s : [0..7];
  d : [0..6];
  [flip] s=0 -> 0.5:(s'=1) + 0.5:(s'=2);
  [flip] s=1 -> 0.5:(s'=3) + 0.5:(s'=4);
  [flip] s=2 -> 0.5:(s'=5) + 0.5:(s'=6);
  [flip] s=3 -> 0.5:(s'=1) + 0.5:(s'=7)&(d'=1);
  [flip] s=4 -> 0.5:(s'=7)&(d'=2) + 0.5:(s'=7)&(d'=3);
  [flip] s=5 -> 0.5:(s'=7)&(d'=4) + 0.5:(s'=7)&(d'=5);
  [flip] s=6 -> 0.5:(s'=2) + 0.5:(s'=7)&(d'=6);
endmodule

label "thrown" = s=7;

rewards "flips"
  [flip] true : 1;
endrewards

rewards "face"
  true : d;
endrewards
